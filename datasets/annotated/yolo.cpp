// YOLO's labels: a line for each box, with its class's number, its centre and its size, in
// fractions of the upright picture.

#include <algorithm>
#include <cmath>

#include "datasets/annotated/box_columns.h"
#include "datasets/annotated/box_files.h"
#include "datasets/annotated/yaml_names.h"
#include "datasets/common/files.h"
#include "datasets/text/rows.h"
#include "src/base/core/fail.h"
#include "src/base/text/cells.h"

namespace headrace::detail {
namespace {

/// Takes five numbers from a line, of which the first is a class's.
std::optional<LabelledBox> take_yolo_box(std::string_view& line) {
  std::array<double, 5> numbers{};
  for (double& number : numbers) {
    const std::string_view word = line.substr(0, line.find_first_of(" \t"));
    line = without_spaces(line.substr(word.size()));
    number = parse_cell_number(word).value_or(std::nan(""));
    if (!(std::abs(number) < most_numbered_classes)) return std::nullopt;
  }
  if (numbers[0] < 0 || numbers[0] != std::floor(numbers[0])) return std::nullopt;
  LabelledBox box{.label = static_cast<std::int64_t>(numbers[0])};
  std::copy(numbers.begin() + 1, numbers.end(), box.numbers.begin());
  return box;
}

std::vector<LabelledBox> parse_yolo(std::string_view text, std::string_view path) {
  std::vector<LabelledBox> boxes;
  std::size_t number = 0;
  for (const std::string_view line : lines_of(text)) {
    ++number;
    if (line.empty()) continue;
    std::string_view rest = line;
    const std::optional<LabelledBox> box = take_yolo_box(rest);
    if (box && !rest.empty()) {
      fail_at_line(path, number,
                   "it has more than a box, and YOLO's outlines, keypoints and scores are not "
                   "read; export boxes or COCO's JSON, or give --task none for the pictures alone");
    }
    if (!box) {
      fail_at_line(
          path, number,
          fmt::format("expected a class's number and a box's four, as YOLO has them, got {}",
                      quoted_cell(line)));
    }
    // Tools round, and let a box reach a little past the edge.
    if (std::ranges::max(box->numbers) > 1.5 || std::ranges::min(box->numbers) < -0.5) {
      fail_at_line(
          path, number,
          "YOLO's boxes are in fractions of the image, and this one seems to be in pixels");
    }
    boxes.push_back(*box);
  }
  return boxes;
}

std::vector<std::string> yolo_names(const std::filesystem::path& path, const OpenOptions& options) {
  const std::string text = read_short_text(path, options);
  if (has_extension(path.native(), ".yaml") || has_extension(path.native(), ".yml"))
    return yaml_names(text, path);
  const std::vector<std::string_view> lines = lines_of(without_spaces(text));
  return {lines.begin(), lines.end()};
}

}  // namespace

bool starts_as_yolo(std::string_view text) {
  std::vector<std::string_view> lines = lines_of(without_spaces(text));
  return !lines.empty() && take_yolo_box(lines[0]).has_value();
}

bool may_name_yolo_classes(std::string_view path) {
  const std::string name = lower_case(path.substr(path.rfind('/') + 1));
  return name == "classes.txt" || name.ends_with(".names") || name.ends_with(".yaml") ||
         name.ends_with(".yml");
}

Annotations read_yolo(const ChosenFiles& files, std::span<const std::string> name_files,
                      const OpenOptions& options) {
  std::vector<std::string> names;
  std::string_view named_in;
  for (const std::string& file : name_files) {
    const std::vector<std::string> own = yolo_names(files.folder / file, options);
    if (own.empty()) continue;
    if (!names.empty() && own != names) {
      fail<DataError>("{}: {} and {} name other classes; remove one", files.folder.native(),
                      named_in, file);
    }
    names = own;
    named_in = file;
  }
  if (names.empty()) names = options.classes;
  const bool are_named = !names.empty();
  auto boxes = parse_each(files, options, parse_yolo);
  for (const auto& [picture, own] : boxes) {
    for (const LabelledBox& box : own) {
      if (are_named && box.label >= std::ssize(names)) {
        fail<DataError>("{}: it has the class {}, and only {} classes are named",
                        (files.folder / files.set.files.at(picture)).native(), box.label,
                        names.size());
      }
      while (std::ssize(names) <= box.label) names.push_back(std::to_string(names.size()));
    }
  }
  BoxColumns columns({.box_format = BoxFormat::relative_cxcywh}, names, options, files.folder);
  for (const std::size_t picture : files.pictures) columns.add(boxes[picture]);
  return columns.annotations();
}

}  // namespace headrace::detail
