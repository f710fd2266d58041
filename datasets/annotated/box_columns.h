#pragma once

#include <array>

#include "datasets/common/held_column.h"
#include "datasets/common/image_files.h"

namespace headrace::detail {

struct LabelledBox {
  std::array<float, 4> numbers{};
  /// Its place among the names that `BoxColumns` is given.
  std::int64_t label = 0;
};

/// The sources `boxes` and `targets`, which has a class number for each box.
class BoxColumns {
 public:
  /// `boxes` has their format. The classes are `names`, unless the options give them. `origin`
  /// names the data in errors.
  BoxColumns(SourceSpec boxes, const std::vector<std::string>& names, const OpenOptions& options,
             std::string origin);

  /// Adds the next image's boxes. Throws `DataError` for a name that is not among the classes.
  void add(std::span<const LabelledBox> boxes);

  Annotations annotations() const { return {{boxes_, targets_}, classes_}; }

  /// A source that has a row for each box.
  static SourceSpec for_each_box(std::string name, DType dtype, Shape shape, SourceKind kind);

 private:
  std::shared_ptr<HeldColumn<float>> boxes_;
  std::shared_ptr<HeldColumn<std::int64_t>> targets_;
  std::vector<std::string> names_;
  std::vector<std::string> classes_;
  /// Each name's class number, or -1 if it is no class.
  std::vector<std::int64_t> numbers_;
  std::string origin_;
};

}  // namespace headrace::detail
