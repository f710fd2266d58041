#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "datasets/pack/catalog.h"
#include "headrace/datasets.h"

namespace headrace::detail {

/// Gives a pack's examples the numbers that their classes have in another list.
class Renumbering {
 public:
  /// Changes the catalogue's classes to the options', and its labels if they are inline. `name` is
  /// the pack's.
  Renumbering(Catalog& catalog, const OpenOptions& options, std::string name);

  /// Where bare numbers were given the options' class names: the first name's number.
  std::optional<std::int64_t> first_label() const { return first_label_; }

  /// Whether a source's records hold labels, which need `apply` as they are read.
  bool applies_to(std::size_t source) const { return source == source_; }

  /// For one example's labels. A class that the list lacks is a `DataError`, and a label without a
  /// class is `PackDamage`.
  void apply(const Catalog& catalog, std::size_t index, std::span<std::uint8_t> labels) const;

 private:
  std::string name_;
  std::vector<std::string> stored_;
  std::optional<std::int64_t> first_label_;
  /// For each stored class, its new number, or the number of classes if it has none.
  std::vector<std::size_t> numbers_;
  std::size_t source_ = 0;
};

}  // namespace headrace::detail
