// COCO's JSON as a data set: boxes with their classes and masks, or captions.

#include "datasets/annotated/coco.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <numeric>
#include <unordered_map>

#include "datasets/annotated/box_columns.h"
#include "datasets/annotated/coco_file.h"
#include "datasets/common/choose_split.h"
#include "datasets/common/files.h"
#include "datasets/common/split_names.h"
#include "src/base/core/fail.h"

namespace headrace::detail {
namespace {

namespace fs = std::filesystem;

std::optional<std::int64_t> as_whole_number(const std::string& id) {
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(id.data(), id.data() + id.size(), number);
  return error == std::errc() && end == id.data() + id.size() ? std::optional(number)
                                                              : std::nullopt;
}

/// The places of a list's entries, by their ids.
class IdIndex {
 public:
  template <typename Entry>
  IdIndex(const std::vector<Entry>& entries, std::string_view noun, const fs::path& path)
      : noun_(noun), path_(path) {
    for (const Entry& entry : entries) {
      if (places_.try_emplace(entry.id, places_.size()).second) continue;
      fail<DataError>("{}: more than one {} has the id {}", path.native(), noun, entry.id);
    }
  }

  std::size_t operator[](const std::string& id) const {
    const auto found = places_.find(id);
    if (found != places_.end()) return found->second;
    fail<DataError>("{}: an annotation names the {} {}, and none has that id", path_.native(),
                    noun_, id);
  }

 private:
  std::unordered_map<std::string_view, std::size_t> places_;
  std::string_view noun_;
  const fs::path& path_;
};

/// COCO itself has "annotations/instances_val2017.json" and "val2017".
fs::path find_coco_images(const fs::path& path, const std::string& first,
                          const OpenOptions& options) {
  fs::path own = absolute_path(path).parent_path();
  const fs::path above = own.parent_path();
  const std::string stem = path.stem();
  const std::string split = stem.substr(stem.rfind('_') + 1);
  if (is_whole_path(first)) return own;
  for (const fs::path& folder :
       {above / split, above / "images" / split, own / split, own / "images" / split, own,
        own / "images", own / "data", above / "images", above}) {
    if (describe(path_within(folder, first), options)) return folder;
  }
  fail<DataError>("{}: its first image, {}, is not near it; name the images' folder with --root",
                  path.native(), first);
}

/// The examples: the images, or one for each caption.
struct CocoExamples {
  std::vector<std::size_t> images{};
  Annotations annotations{};
};

CocoExamples with_captions(const CocoFile& coco, const IdIndex& images) {
  CocoExamples examples;
  const auto captions = caption_column();
  for (const CocoFile::Annotation& annotation : coco.annotations) {
    examples.images.push_back(images[annotation.image]);
    captions->add(annotation.caption);
  }
  examples.annotations.sources = {captions};
  return examples;
}

void check_outlines(const fs::path& path, const CocoFile::Image& image,
                    std::span<const Outline> outlines) {
  if (image.size.area() == 0 || image.size.area() > most_pixels) {
    fail<DataError>("{}: {} lacks the height and width that its masks need", path.native(),
                    image.path);
  }
  for (const Outline& outline : outlines) {
    const std::int64_t pixels =
        std::accumulate(outline.runs.begin(), outline.runs.end(), std::int64_t{0});
    if (outline.runs.empty() || pixels == image.size.area()) continue;
    fail<DataError>("{}: a mask of {} has {} pixels, and the image is {}x{}", path.native(),
                    image.path, pixels, image.size.height, image.size.width);
  }
}

/// Sorts the categories by their ids, and returns their names.
std::vector<std::string> class_names(CocoFile& coco) {
  std::ranges::stable_sort(coco.categories, {},
                           [](const auto& category) { return as_whole_number(category.id); });
  std::vector<std::string> names(coco.categories.size());
  std::ranges::transform(coco.categories, names.begin(), &CocoFile::Category::name);
  return names;
}

Annotations read_boxes_and_masks(const fs::path& path, CocoFile& coco, const IdIndex& images,
                                 const OpenOptions& options, Account& account) {
  const std::vector<std::string> names = class_names(coco);
  const IdIndex categories(coco.categories, "category", path);

  std::vector<std::vector<LabelledBox>> boxes(coco.images.size());
  std::vector<std::vector<Outline>> outlines(coco.images.size());
  std::size_t crowds = 0;
  bool has_masks = false;
  for (CocoFile::Annotation& annotation : coco.annotations) {
    if (!annotation.box)
      fail<DataError>("{}: some annotations have boxes, and others captions", path.native());
    crowds += annotation.is_crowd ? 1 : 0;
    if (annotation.is_crowd) continue;
    const std::size_t image = images[annotation.image];
    boxes[image].push_back(
        {*annotation.box, static_cast<std::int64_t>(categories[annotation.category])});
    has_masks |= !annotation.outline.polygons.empty() || !annotation.outline.runs.empty();
    outlines[image].push_back(std::move(annotation.outline));
  }
  if (crowds > 0)
    account.passed_over.push_back(
        {fmt::format("{} of the annotations, which mark crowds", crowds)});
  if (coco.has_keypoints) account.passed_over.push_back({"the annotations' keypoints"});

  BoxColumns columns({.box_format = BoxFormat::xywh}, names, options, path);
  for (const std::vector<LabelledBox>& own : boxes) columns.add(own);
  Annotations annotations = columns.annotations();
  for (const CocoFile::Image& image : coco.images) annotations.sizes.push_back(image.size);
  if (!has_masks) return annotations;
  const auto masks = std::make_shared<InstanceMasks>();
  for (std::size_t image = 0; image < coco.images.size(); ++image) {
    check_outlines(path, coco.images[image], outlines[image]);
    masks->add(coco.images[image].size, std::move(outlines[image]));
  }
  annotations.sources.push_back(masks);
  return annotations;
}

/// Adds the source `image_id`, which COCO's own evaluation needs, if all ids are whole numbers.
void add_image_ids(const CocoFile& coco, CocoExamples& examples) {
  const auto ids = std::make_shared<HeldColumn<std::int64_t>>(
      SourceSpec{.name = "image_id", .dtype = DType::int64, .kind = SourceKind::other});
  for (const std::size_t image : examples.images) {
    const std::optional<std::int64_t> id = as_whole_number(coco.images[image].id);
    if (!id) return;
    ids->add({&*id, 1});
  }
  examples.annotations.sources.push_back(ids);
}

Dataset open_coco(const fs::path& path, fs::path root, const OpenOptions& options,
                  Account account) {
  CocoFile coco = read_coco_file(path, options);
  if (coco.images.empty())
    fail<DataError>("{}: expected COCO's list 'images', with at least one", path.native());
  account.format = "coco";
  account.encoding = coco.encoding;
  const IdIndex images(coco.images, "image", path);
  const bool is_read = options.table.task != TableTask::none && !coco.annotations.empty();
  CocoExamples examples{std::vector<std::size_t>(coco.images.size())};
  std::iota(examples.images.begin(), examples.images.end(), 0);
  if (is_read &&
      std::ranges::none_of(coco.annotations, [](const auto& one) { return one.box.has_value(); })) {
    examples = with_captions(coco, images);
  } else if (is_read) {
    examples.annotations = read_boxes_and_masks(path, coco, images, options, account);
  }
  add_image_ids(coco, examples);
  Strings paths;
  for (const std::size_t image : examples.images) paths.push_back(coco.images[image].path);
  if (root.empty()) root = find_coco_images(path, coco.images[0].path, options);
  return open_image_files(root, std::move(paths), {}, std::move(account), options, {},
                          std::move(examples.annotations));
}

/// The files of each split: COCO's "annotations/instances_train2017.json", or Roboflow's
/// "train/_annotations.coco.json".
std::map<std::string_view, std::vector<fs::path>> coco_files_in(const fs::path& folder,
                                                                const OpenOptions& options) {
  const std::string start =
      (options.table.target.empty() ? "instances" : options.table.target) + '_';
  std::map<std::string_view, std::vector<fs::path>> files;
  for (const std::string& name : list_folder(folder, options)->folders) {
    const std::string_view split = usual_split_name(name);
    if (split.empty() && name != "annotations") continue;
    for (const std::string& file : list_folder(folder / name, options)->files) {
      if (!split.empty() && file == "_annotations.coco.json")
        files[split].push_back(folder / name / file);
      if (!split.empty() || !file.starts_with(start) || !file.ends_with(".json")) continue;
      files[split_in_name(file).value_or("train")].push_back(folder / name / file);
    }
  }
  return files;
}

}  // namespace

std::optional<Dataset> try_coco_file(const fs::path& path, const fs::path& root,
                                     const OpenOptions& options) {
  const bool is_json =
      has_extension(path.native(), ".json") || has_extension(path.native(), ".json.gz");
  if (options.format != "coco" && !(is_json && starts_as_coco(path, options))) return std::nullopt;
  expect_no_split(path, options);
  return open_coco(path, root, options, {});
}

std::optional<Dataset> try_open_coco(const fs::path& path, const OpenOptions& options) {
  if (!is_folder(path, options)) return try_coco_file(path, {}, options);
  auto files = coco_files_in(path, options);
  std::set<std::string_view> available;
  for (const auto& [split, own] : files) available.insert(split);
  // A split without annotations is a folder of images.
  const std::string_view split = usual_split_name(options.split);
  if (files.empty() || (!options.split.empty() && !files.contains(split))) return std::nullopt;
  const std::string chosen = choose_usual_split(path, options, available);
  const std::vector<fs::path>& own = files[chosen];
  if (own.size() > 1) {
    fail<DataError>("{}: both {} and {} are of the split '{}'; open one of them", path.native(),
                    own[0].filename().native(), own[1].filename().native(), chosen);
  }
  Account account = account_of_split({}, chosen, available);
  account.target = options.table.target;
  OpenOptions numbered = options;
  if (options.classes.empty() && chosen != "train" && files.contains("train")) {
    CocoFile training = read_coco_file(files["train"][0], options);
    numbered.classes = class_names(training);
  }
  return open_coco(own[0], {}, numbered, account);
}

}  // namespace headrace::detail
