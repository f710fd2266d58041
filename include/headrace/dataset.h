#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "headrace/example.h"
#include "headrace/schema.h"

namespace headrace {

namespace detail {
struct Access;
class Reader;
}  // namespace detail

/// Examples that can be read in any order. It is an immutable handle: copies are cheap, and any
/// number of threads and loaders may share one. `datasets.h` has the ways to make one.
class Dataset {
 public:
  /// The number of examples.
  std::size_t size() const;

  const Schema& schema() const;

  /// An example's path within the data set, or its row number in the original data.
  std::string key(std::size_t index) const;

  /// Reads and decodes one example on the calling thread. Its values and its errors are those of a
  /// loader without transformers.
  Example operator[](std::size_t index) const;

 protected:
  explicit Dataset(std::shared_ptr<const detail::Reader> impl);

 private:
  friend struct detail::Access;

  std::shared_ptr<const detail::Reader> impl_;
};

/// The examples from `begin` up to, but without, `end`.
Dataset subset(const Dataset& dataset, std::size_t begin, std::size_t end);

/// The examples at `indices`, in that order; an index may come more than once.
Dataset subset(const Dataset& dataset, std::vector<std::size_t> indices);

/// One source of all the examples, a row each, without reading their other sources. It must have a
/// fixed shape, and hold no images.
Tensor labels(const Dataset& dataset, std::string_view source = "targets");

/// The examples of each part in turn; the parts must agree on sources, types and classes.
Dataset concatenate(const std::vector<Dataset>& parts);

/// The same examples, with images as they are stored: not turned or mirrored as their EXIF
/// orientation says. It suits masks or boxes that were drawn on the stored pixels.
Dataset ignore_orientation(const Dataset& dataset);

/// The same examples, but a JPEG whose compressed data is damaged is no bad example. It has the
/// wrong or grey pixels that Pillow gives it.
Dataset accept_damage(const Dataset& dataset);

struct SplitOptions {
  /// The share of the examples held out, rounded to the nearest example.
  double valid_fraction = 0.2;
  std::uint64_t seed = 1;
  /// Whether each class in `targets` is held out in that share, to within one example.
  bool stratify = false;
  /// If not empty, a number for each example. Those with equal numbers stay in one part, and the
  /// shares are then met only as nearly as whole groups allow.
  std::vector<std::int64_t> groups{};
};

struct Split {
  Dataset train;
  Dataset valid;
};

/// Deals the examples at random into two disjoint parts, each in the data set's order.
Split split(const Dataset& dataset, const SplitOptions& options = {});

struct KFoldOptions {
  std::size_t folds = 5;
  std::uint64_t seed = 1;
  /// Whether each class in `targets` is spread evenly over the folds, to within one example.
  bool stratify = false;
  /// If not empty, a number for each example. Those with equal numbers stay in one fold, and the
  /// folds are then only as even as whole groups allow.
  std::vector<std::int64_t> groups{};
};

/// Deals the examples at random into folds whose sizes differ by at most one, and gives a split
/// with each fold held out.
std::vector<Split> k_fold(const Dataset& dataset, const KFoldOptions& options = {});

}  // namespace headrace
