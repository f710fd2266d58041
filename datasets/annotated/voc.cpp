// Pascal VOC's XML: an element for each object, with its class's name and its box. The box has the
// numbers of its first and last pixels, counted from 1.

#include <algorithm>
#include <cmath>
#include <set>

#include "datasets/annotated/box_columns.h"
#include "datasets/annotated/box_files.h"
#include "src/base/core/fail.h"
#include "src/base/text/cells.h"
#include "src/system/remote/xml.h"

namespace headrace::detail {
namespace {

struct VocObject {
  std::string name;
  std::array<float, 4> corners{};
  bool is_difficult = false;
};

VocObject parse_voc_object(const XmlElement& element, std::string_view path) {
  VocObject object{.name = std::string(without_spaces(element["name"])),
                   .is_difficult = without_spaces(element["difficult"]) == "1"};
  const auto box = std::ranges::find(element.children, "bndbox", &XmlElement::name);
  if (object.name.empty() || box == element.children.end())
    fail<DataError>("{}: an object lacks its name or its bndbox", path);
  constexpr std::array names = {"xmin", "ymin", "xmax", "ymax"};
  for (std::size_t corner = 0; corner < names.size(); ++corner) {
    const std::string text = (*box)[names[corner]];
    const double number = parse_cell_number(without_spaces(text)).value_or(std::nan(""));
    if (!(std::abs(number) <= most_pixels)) {
      fail<DataError>("{}: expected a number for {}, got {}", path, names[corner],
                      quoted_cell(text));
    }
    object.corners[corner] = static_cast<float>(corner < 2 ? std::max(number - 1, 0.0) : number);
  }
  return object;
}

struct VocFile {
  /// Empty where a tool left it out.
  Size size{};
  std::vector<VocObject> objects{};
};

Size parse_voc_size(const XmlElement& element) {
  const auto length = [&](const char* name) {
    const double number = parse_cell_number(without_spaces(element[name])).value_or(0);
    return number > 0 && number <= most_pixels ? static_cast<int>(number) : 0;
  };
  return {length("height"), length("width")};
}

VocFile parse_voc(std::string_view text, std::string_view path) {
  const XmlElement root = read_xml(without_spaces(text));
  if (root.name != "annotation") {
    fail<DataError>("{}: expected whole XML with Pascal VOC's element 'annotation', and no DOCTYPE",
                    path);
  }
  VocFile file;
  for (const XmlElement& child : root.children) {
    if (child.name == "object") file.objects.push_back(parse_voc_object(child, path));
    if (child.name == "size") file.size = parse_voc_size(child);
  }
  return file;
}

}  // namespace

bool is_voc(std::string_view text) {
  return text.find("<annotation>") != std::string_view::npos ||
         text.find("<annotation ") != std::string_view::npos;
}

Annotations read_voc(const ChosenFiles& files, const OpenOptions& options) {
  const auto parsed = parse_each(files, options, parse_voc);
  std::set<std::string_view> found;
  for (const auto& [picture, own] : parsed) {
    for (const VocObject& object : own.objects) found.insert(object.name);
  }
  const std::vector<std::string> names(found.begin(), found.end());
  BoxColumns columns({}, names, options, files.folder);
  const auto difficult = std::make_shared<HeldColumn<std::uint8_t>>(
      BoxColumns::for_each_box("is_difficult", DType::uint8, {varying}, SourceKind::other));
  for (const std::size_t picture : files.pictures) {
    std::vector<LabelledBox> boxes;
    std::vector<std::uint8_t> flags;
    for (const VocObject& object : parsed.at(picture).objects) {
      boxes.push_back(
          {object.corners, std::ranges::lower_bound(names, object.name) - names.begin()});
      flags.push_back(object.is_difficult ? 1 : 0);
    }
    columns.add(boxes);
    difficult->add(flags);
  }
  Annotations annotations = columns.annotations();
  annotations.sources.push_back(difficult);
  for (const std::size_t picture : files.pictures)
    annotations.sizes.push_back(parsed.at(picture).size);
  return annotations;
}

}  // namespace headrace::detail
