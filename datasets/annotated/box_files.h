#pragma once

// Files that each have the boxes of one image. All of a set are read on opening, so that every
// split has the same classes.

#include "datasets/annotated/pairing.h"
#include "datasets/common/image_files.h"
#include "datasets/text/text_file.h"
#include "src/system/threads/waiting_tasks.h"

namespace headrace::detail {

/// A set of a folder's files, and the pictures whose annotations are wanted, by their numbers.
struct ChosenFiles {
  const std::filesystem::path& folder;
  const AnnotationSet& set;
  std::span<const std::size_t> pictures;
};

/// Whether a text's first line is one of YOLO's.
bool starts_as_yolo(std::string_view text);

/// A picture without a file has no boxes. `name_files` may give the classes' names.
Annotations read_yolo(const ChosenFiles& files, std::span<const std::string> name_files,
                      const OpenOptions& options);

/// Whether a file may give the names of YOLO's classes.
bool may_name_yolo_classes(std::string_view path);

/// Whether a text is Pascal VOC's XML.
bool is_voc(std::string_view text);

/// Each picture must have a file.
Annotations read_voc(const ChosenFiles& files, const OpenOptions& options);

/// Calls `parse(text, path)` for all the files of a set, many at once.
template <typename Parse>
auto parse_each(const ChosenFiles& files, const OpenOptions& options, const Parse& parse) {
  std::map<std::size_t, decltype(parse("", ""))> results;
  std::vector<decltype(results.begin())> places;
  places.reserve(files.set.files.size());
  for (const auto& [picture, path] : files.set.files)
    places.push_back(results.try_emplace(picture).first);
  run_waiting_tasks(places.size(), [&](std::size_t index) {
    const std::filesystem::path path = files.folder / files.set.files.at(places[index]->first);
    places[index]->second = parse(read_short_text(path, options), path.native());
  });
  return results;
}

}  // namespace headrace::detail
