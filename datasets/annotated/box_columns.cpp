#include "datasets/annotated/box_columns.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "src/base/core/fail.h"
#include "src/base/core/suggest.h"

namespace headrace::detail {

SourceSpec BoxColumns::for_each_box(std::string name, DType dtype, Shape shape, SourceKind kind) {
  return {.name = std::move(name),
          .dtype = dtype,
          .shape = std::move(shape),
          .kind = kind,
          .belongs_to = "boxes"};
}

BoxColumns::BoxColumns(SourceSpec boxes, const std::vector<std::string>& names,
                       const OpenOptions& options, std::string origin)
    : targets_(std::make_shared<HeldColumn<std::int64_t>>(
          for_each_box("targets", DType::int64, {varying}, SourceKind::label))),
      names_(names),
      classes_(options.classes.empty() ? names : options.classes),
      numbers_(names.size()),
      origin_(std::move(origin)) {
  boxes.name = "boxes";
  boxes.shape = {varying, 4};
  boxes.kind = SourceKind::boxes;
  // Tools for labelling show a picture as its EXIF orientation turns it.
  boxes.is_upright = true;
  boxes_ = std::make_shared<HeldColumn<float>>(std::move(boxes));
  std::iota(numbers_.begin(), numbers_.end(), 0);
  // Roboflow may give two classes one name.
  if (classes_ == names) return;
  std::map<std::string_view, std::int64_t> known;
  for (const std::string& name : classes_) known.emplace(name, &name - classes_.data());
  std::ranges::transform(names, numbers_.begin(), [&](const std::string& name) {
    return known.contains(name) ? known[name] : -1;
  });
}

void BoxColumns::add(std::span<const LabelledBox> boxes) {
  std::vector<float> numbers;
  std::vector<std::int64_t> labels;
  for (const LabelledBox& box : boxes) {
    numbers.insert(numbers.end(), box.numbers.begin(), box.numbers.end());
    if (labels.emplace_back(numbers_[box.label]) >= 0) continue;
    const std::vector<std::string_view> known(classes_.begin(), classes_.end());
    fail<DataError>("{}: {}", origin_, unknown_name("class", names_[box.label], known));
  }
  boxes_->add(numbers);
  targets_->add(labels);
}

}  // namespace headrace::detail
