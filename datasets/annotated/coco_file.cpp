#include "datasets/annotated/coco_file.h"

#include <algorithm>
#include <istream>
#include <tuple>

#include <nlohmann/json.hpp>

#include "datasets/text/text_file.h"
#include "src/base/core/fail.h"
#include "src/base/core/strings.h"

namespace headrace::detail {
namespace {

using CocoJson = nlohmann::json;

/// What is wrong with one entry, without its place.
struct BadEntry : std::runtime_error {
  using std::runtime_error::runtime_error;
};

class TextBuffer final : public std::streambuf {
 public:
  explicit TextBuffer(TextFile& file) : file_(file) {}

 private:
  int_type underflow() override {
    piece_.clear();
    while (piece_.empty() && file_.read(piece_)) continue;
    setg(piece_.data(), piece_.data(), piece_.data() + piece_.size());
    return piece_.empty() ? traits_type::eof() : traits_type::to_int_type(piece_[0]);
  }

  TextFile& file_;
  std::string piece_;
};

const CocoJson& member(const CocoJson& entry, const char* key) {
  static const CocoJson absent;
  const auto found = entry.find(key);
  return found != entry.end() ? *found : absent;
}

std::string id_in(const CocoJson& entry, const char* key) {
  const CocoJson& id = member(entry, key);
  if (!id.is_number() && !id.is_string()) fail<BadEntry>("it has no '{}'", key);
  // pandas makes 7 into 7.0.
  std::string text = id.dump();
  if (id.is_number_float() && text.ends_with(".0")) text.resize(text.size() - 2);
  return text;
}

std::string text_in(const CocoJson& entry, const char* key) {
  if (!member(entry, key).is_string()) fail<BadEntry>("it has no '{}'", key);
  return std::string(without_spaces(member(entry, key).get_ref<const std::string&>()));
}

template <typename Number>
std::vector<Number> numbers_in(const CocoJson& list, std::string_view what, double least,
                               double most) {
  std::vector<Number> numbers;
  numbers.reserve(list.size());
  for (const CocoJson& item : list) {
    if (!list.is_array() || !item.is_number() || item < least || item > most) {
      fail<BadEntry>("expected a list of numbers from {} to {} for {}", least, most, what);
    }
    numbers.push_back(item.get<double>());
  }
  return numbers;
}

/// This keeps a polygon's corners within OpenCV's fixed point.
constexpr double furthest_corner = 1 << 20;

Outline outline_in(const CocoJson& segmentation) {
  Outline outline;
  if (segmentation.is_array()) {
    for (const CocoJson& polygon : segmentation) {
      outline.polygons.push_back(
          numbers_in<float>(polygon, "a polygon", -furthest_corner, furthest_corner));
      if (polygon.size() % 2 != 0) throw BadEntry("a polygon has an x without its y");
    }
  } else if (const CocoJson& counts = member(segmentation, "counts"); counts.is_string()) {
    auto runs = parse_runs(counts.get_ref<const std::string&>());
    if (!runs) throw BadEntry("its mask's compressed counts are damaged");
    outline.runs = std::move(*runs);
  } else {
    outline.runs = numbers_in<std::uint32_t>(counts, "its mask's counts", 0, most_pixels);
  }
  return outline;
}

CocoFile::Image image_in(const CocoJson& entry) {
  CocoFile::Image image{id_in(entry, "id"), text_in(entry, "file_name"), {}};
  std::ranges::replace(image.path, '\\', '/');
  const auto side = [&](const char* key) {
    const CocoJson& length = member(entry, key);
    return length.is_number() && length > 0 && length <= furthest_corner ? length.get<int>() : 0;
  };
  image.size = {side("height"), side("width")};
  return image;
}

CocoFile::Annotation annotation_in(const CocoJson& entry) {
  CocoFile::Annotation annotation{id_in(entry, "image_id")};
  if (!entry.contains("bbox")) {
    if (!entry.contains("caption")) throw BadEntry("it has neither a 'bbox' nor a 'caption'");
    annotation.caption = text_in(entry, "caption");
    return annotation;
  }
  const auto box =
      numbers_in<float>(member(entry, "bbox"), "'bbox'", -furthest_corner, furthest_corner);
  if (box.size() != 4) fail<BadEntry>("its 'bbox' has {} numbers, and not 4", box.size());
  annotation.box = {box[0], box[1], box[2], box[3]};
  annotation.category = id_in(entry, "category_id");
  annotation.is_crowd = member(entry, "iscrowd") == 1 || member(entry, "iscrowd") == true;
  if (!annotation.is_crowd) annotation.outline = outline_in(member(entry, "segmentation"));
  return annotation;
}

void add_entry(const std::string& list, const CocoJson& entry, CocoFile& coco) {
  if (list == "images") coco.images.push_back(image_in(entry));
  if (list == "categories") coco.categories.push_back({id_in(entry, "id"), text_in(entry, "name")});
  if (list != "annotations") return;
  coco.annotations.push_back(annotation_in(entry));
  coco.has_keypoints |= entry.contains("keypoints");
}

}  // namespace

bool starts_as_coco(const std::filesystem::path& path, const OpenOptions& options) {
  if (!is_text_file(path, options)) return false;
  std::string start;
  TextFile(path, options).read(start);
  if (!without_spaces(start).starts_with('{')) return false;
  const auto has = [&](std::string_view text) { return start.find(text) != std::string::npos; };
  return has("\"images\"") || has("\"image_id\"") || has("\"licenses\"") ||
         has("\"supercategory\"");
}

CocoFile read_coco_file(const std::filesystem::path& path, const OpenOptions& options) {
  CocoFile coco;
  std::string list;
  std::size_t entries = 0;
  const auto take_entries = [&](int depth, CocoJson::parse_event_t event, const CocoJson& value) {
    if (depth > 64) throw BadEntry("it nests over 64 deep");
    if (depth == 1 && event == CocoJson::parse_event_t::key) {
      list = value.get<std::string>();
      entries = 0;
    }
    if (depth != 2 || event != CocoJson::parse_event_t::object_end) return true;
    add_entry(list, value, coco);
    ++entries;
    return false;
  };
  TextFile file(path, options);
  TextBuffer buffer(file);
  std::istream text(&buffer);
  try {
    std::ignore = CocoJson::parse(text, take_entries);
  } catch (const BadEntry& error) {
    fail<DataError>("{}: {}[{}]: {}", path.native(), list, entries, error.what());
  } catch (const CocoJson::exception& error) {
    // Its message starts with the library's own name for the error.
    const std::string_view cause = error.what();
    fail<DataError>("{}: it is not one whole JSON object: {:.300}", path.native(),
                    cause.substr(cause.find("] ") + 2));
  }
  coco.encoding = file.encoding();
  return coco;
}

}  // namespace headrace::detail
