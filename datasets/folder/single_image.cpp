// One image file, as a data set of one example.

#include "datasets/common/choose_split.h"
#include "datasets/common/files.h"
#include "datasets/common/image_files.h"
#include "datasets/text/text_file.h"
#include "src/codecs/extensions.h"
#include "src/codecs/formats.h"

namespace headrace::detail {

std::optional<Dataset> try_open_image(const std::filesystem::path& path,
                                      const OpenOptions& options) {
  const std::string start = first_bytes(path, signature_bytes, options);
  if (!starts_as_image({reinterpret_cast<const std::uint8_t*>(start.data()), start.size()}))
    return {};
  // A table may well start with "BM" or "P1".
  if (!has_image_extension(path.native()) && is_text_file(path, options)) return {};
  expect_no_split(path, options);
  const std::filesystem::path whole = absolute_path(path);
  Strings paths;
  paths.push_back(is_listed_url(whole.native()) ? whole.native() : whole.filename().native());
  return open_image_files(whole.parent_path(), std::move(paths), {}, {.format = "image"}, options);
}

}  // namespace headrace::detail
