#include "tests/src/loader/soak_data.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "tests/support/archives.h"
#include "tests/support/packs.h"

namespace headrace::testing {
namespace {

struct SoakImage {
  std::string key;
  std::int64_t height;
  std::int64_t width;
};

/// Up to four objects in each image, all of its own class, and each with a triangle for its mask.
std::string coco_text_for(const std::vector<SoakImage>& images, Random& random) {
  std::vector<std::string> entries;
  std::vector<std::string> objects;
  for (const auto& [key, height, width] : images) {
    const std::size_t id = entries.size();
    entries.push_back(fmt::format(R"({{"id": {}, "file_name": "{}", "height": {}, "width": {}}})",
                                  id, key, height, width));
    for (auto count = random.integer(id == 0 ? 1 : 0, 4); count > 0; --count) {
      const std::int64_t left = random.integer(0, width - 4);
      const std::int64_t top = random.integer(0, height - 4);
      const std::int64_t right = random.integer(left + 2, width);
      const std::int64_t bottom = random.integer(top + 2, height);
      const std::array box = {left, top, right - left, bottom - top};
      const std::array corners = {left, top, right, top, left, bottom};
      objects.push_back(fmt::format(
          R"({{"image_id": {}, "category_id": {:d}, "bbox": [{}], "segmentation": [[{}]]}})", id,
          key.starts_with("dog"), fmt::join(box, ", "), fmt::join(corners, ", ")));
    }
  }
  return fmt::format(R"({{"images": [{}], "annotations": [{}], "categories": [{}]}})",
                     fmt::join(entries, ", "), fmt::join(objects, ", "),
                     R"({"id": 0, "name": "cat"}, {"id": 1, "name": "dog"})");
}

/// Returns the list that pairs them with the images. Their folder is hidden, or it would be a
/// class.
std::string write_masks(const TempFolder& folder, const std::vector<SoakImage>& images,
                        Random& random) {
  std::string list = "image,mask\n";
  for (const auto& [key, height, width] : images) {
    std::string pixels(height * width, '\0');
    for (char& pixel : pixels) pixel = static_cast<char>(random.integer(0, 4));
    const std::string name = fmt::format(".masks/{}.pgm", key);
    folder.write(name, fmt::format("P5 {} {} 255\n{}", width, height, pixels));
    list += fmt::format("{},{}\n", key, name);
  }
  return list;
}

}  // namespace

SoakData::SoakData(std::uint64_t seed) {
  write_assorted_images(images, 13, seed);
  const Dataset whole = open(images.path());
  std::vector<SoakImage> listed;
  for (std::size_t index = 0; index < whole.size(); ++index) {
    const Shape shape = whole[index]["features"].shape();
    listed.push_back({whole.key(index), shape[1], shape[2]});
  }
  std::filesystem::resize_file(images / bad_key, file_size(images / bad_key) / 2);

  ArchivedFiles files;
  for (const SoakImage& image : listed) {
    const std::vector<std::uint8_t> bytes = read_file(images / image.key);
    files.emplace_back(image.key, std::string(bytes.begin(), bytes.end()));
    if (image.key != bad_key) good_keys.insert(image.key);
  }
  Random random(seed, "annotations", {});
  forms = {{{images.path(), others.write("data.zip", zip_bytes(files)),
             others.write("data.tar", tar_bytes(files))},
            {images.write("coco.json", coco_text_for(listed, random))},
            {images.write("masks.csv", write_masks(images, listed, random))}}};
  for (std::size_t kind = 0; kind < forms.size(); ++kind) {
    forms[kind].push_back(others / fmt::format("{}.hrp", kind));
    pack(open(forms[kind].front()), forms[kind].back(), {.on_error = OnError::skip});
  }
}

}  // namespace headrace::testing
