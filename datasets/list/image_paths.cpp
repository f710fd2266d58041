// Image files whose paths and labels the caller has.

#include "datasets/common/files.h"
#include "datasets/common/image_files.h"
#include "datasets/common/task.h"
#include "src/base/core/fail.h"
#include "src/codecs/formats.h"
#include "src/codecs/jpeg/header.h"
#include "src/image/bad_image.h"

namespace headrace {
namespace detail {
namespace {

void expect_pillows_pixels(Bytes file, Scratch& scratch) {
  if (is_jpeg(file)) return;
  const ImageHeader header = read_image_header(file, scratch);
  if (header.bits > 8) fail<BadImage>("Pillow reduces its {} bits in another way", header.bits);
  if (header.format == "TIFF" && header.orientation != 1) {
    fail<BadImage>("Pillow applies the orientation of a TIFF");
  }
}

Dataset open_paths(const std::vector<std::string>& paths, std::vector<std::int64_t> targets,
                   const OpenOptions& given, const ImageFilesOptions& files_options) {
  const Opening opening(files_options.root, given);
  const OpenOptions& options = opening.options();
  if (!targets.empty() && targets.size() != paths.size()) {
    fail<UsageError>("image files: {} targets for {} paths", targets.size(), paths.size());
  }
  Strings listed;
  for (const std::string& path : paths) listed.push_back(path);
  std::optional<Labels> labels;
  if (!targets.empty() && options.classes.empty()) {
    labels = Labels{as_vector(std::move(targets))};
  } else if (!targets.empty()) {
    labels = labels_from_numbers(std::move(targets), options,
                                 [&](std::size_t index) { return without_secrets(paths[index]); });
  }
  ImageCheck check;
  if (files_options.as_pillow) check.on_read = expect_pillows_pixels;
  const Dataset files = open_image_files(opening.path(), std::move(listed), std::move(labels),
                                         {.format = "image files"}, options, std::move(check));
  return with_task(files_options.as_pillow ? accept_damage(ignore_orientation(files)) : files,
                   opening.path(), options);
}

}  // namespace
}  // namespace detail

ImageFiles::ImageFiles(const std::vector<std::string>& paths, std::vector<std::int64_t> targets,
                       const OpenOptions& options, const ImageFilesOptions& files_options)
    : Dataset(detail::open_paths(paths, std::move(targets), options, files_options)) {}

}  // namespace headrace
