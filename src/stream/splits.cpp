// Deals a data set's examples into parts: at random, class by class, or in whole groups.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <map>
#include <unordered_map>

#include "headrace/dataset.h"
#include "src/base/core/access.h"
#include "src/base/core/fail.h"
#include "src/base/random/permutation.h"
#include "src/stream/labels.h"

namespace headrace {
namespace detail {
namespace {

using Indices = std::vector<std::size_t>;

/// For each example, the number of the part that it was dealt to.
using PartNumbers = std::vector<std::size_t>;

/// Each example's class, counted among those that occur. Unless stratified, all are in class 0.
Indices class_numbers(const Dataset& dataset, bool stratify, std::string_view operation) {
  Indices classes(dataset.size());
  if (!stratify) return classes;
  const std::vector<Indices> members = members_by_class(*Access::impl(dataset), operation);
  for (std::size_t number = 0; number < members.size(); ++number) {
    for (const std::size_t index : members[number]) classes[index] = number;
  }
  return classes;
}

/// The examples class after class, and in a random order within each. Taking them at even steps
/// from this order gives each class its share, to within one example.
Indices shuffled_within_classes(const Indices& classes, Random random) {
  const Permutation shuffle(classes.size(), random);
  Indices order(classes.size());
  for (std::size_t place = 0; place < order.size(); ++place) order[place] = shuffle(place);
  std::ranges::stable_sort(order, {}, [&](std::size_t index) { return classes[index]; });
  return order;
}

/// The examples of each group. Large groups come first, so that the small ones can even out what
/// they leave; those of about one size are in a random order. The groups' ids play no part in it.
std::vector<Indices> shuffled_groups(std::span<const std::int64_t> ids, Random random) {
  std::vector<Indices> groups;
  std::unordered_map<std::int64_t, std::size_t> places;
  for (std::size_t index = 0; index < ids.size(); ++index) {
    const auto [entry, is_new] = places.try_emplace(ids[index], groups.size());
    if (is_new) groups.emplace_back();
    groups[entry->second].push_back(index);
  }
  const Permutation shuffle(groups.size(), random);
  std::vector<Indices> shuffled(groups.size());
  for (std::size_t place = 0; place < groups.size(); ++place) {
    shuffled[place] = std::move(groups[shuffle(place)]);
  }
  std::ranges::stable_sort(shuffled, std::greater(),
                           [](const Indices& group) { return std::bit_width(group.size()); });
  return shuffled;
}

/// Gives each group in turn to the part that is furthest behind its share of what has been dealt:
/// of all the examples, and of the group's classes, weighted as they occur in the group.
class GroupDealer {
 public:
  /// `shares` add up to 1, and `classes` must outlive the dealer.
  GroupDealer(std::span<const double> shares, const Indices& classes) : classes_(classes) {
    const std::size_t class_count = std::ranges::max(classes) + 1;
    for (const double share : shares) parts_.push_back({share, std::vector<double>(class_count)});
  }

  /// The number of the part that gets the group. The last group fills a part that is still empty.
  std::size_t deal(const Indices& group, bool is_last) {
    std::map<std::size_t, double> counts;
    for (const std::size_t index : group) ++counts[classes_[index]];
    const auto size = static_cast<double>(group.size());
    for (Part& part : parts_) part.owe(counts, part.share);

    const auto need = [&](const Part& part) {
      double owed = part.owed;
      for (const auto& [label, count] : counts) owed += part.owed_by_class[label] * count / size;
      return std::pair(is_last && part.is_empty, owed);
    };
    const auto chosen = std::ranges::max_element(parts_, {}, need);
    chosen->owe(counts, -1);
    chosen->is_empty = false;
    return chosen - parts_.begin();
  }

 private:
  struct Part {
    double share;
    std::vector<double> owed_by_class;
    double owed = 0;
    bool is_empty = true;

    void owe(const std::map<std::size_t, double>& counts, double factor) {
      for (const auto& [label, count] : counts) {
        owed_by_class[label] += factor * count;
        owed += factor * count;
      }
    }
  };

  const Indices& classes_;
  std::vector<Part> parts_;
};

template <typename Options>
PartNumbers deal_groups(const Dataset& dataset, const Options& options,
                        std::span<const double> shares, std::string_view operation) {
  if (options.groups.size() != dataset.size()) {
    fail<UsageError>("{}: expected a group for each of the {} examples, got {}", operation,
                     dataset.size(), options.groups.size());
  }
  const std::vector<Indices> groups =
      shuffled_groups(options.groups, Random(options.seed, operation, {}));
  if (groups.size() < shares.size()) {
    fail<UsageError>("{}: {} parts need at least as many groups, got {}", operation, shares.size(),
                     groups.size());
  }
  const Indices classes = class_numbers(dataset, options.stratify, operation);
  GroupDealer dealer(shares, classes);
  PartNumbers parts(dataset.size());
  for (const Indices& group : groups) {
    const std::size_t part = dealer.deal(group, &group == &groups.back());
    for (const std::size_t index : group) parts[index] = part;
  }
  return parts;
}

/// Part 0 is held out, and part 1 is for training.
PartNumbers deal_split(const Dataset& dataset, const SplitOptions& options) {
  const std::size_t size = dataset.size();
  const double fraction = options.valid_fraction;
  const auto held_out = static_cast<std::size_t>(std::round(fraction * static_cast<double>(size)));
  if (held_out == 0 || held_out == size) {
    fail<UsageError>("split: holding out {} of {} examples leaves one part empty", fraction, size);
  }
  if (!options.groups.empty()) {
    return deal_groups(dataset, options, std::array{fraction, 1 - fraction}, "split");
  }
  const Indices order = shuffled_within_classes(class_numbers(dataset, options.stratify, "split"),
                                                Random(options.seed, "split", {}));
  PartNumbers parts(size, 1);
  std::size_t owed = size / 2;  // In parts of an example, of which `size` make one.
  for (std::size_t place = 0; place < size; ++place) {
    owed += held_out;
    const bool is_held = options.stratify ? owed >= size : place < held_out;
    if (is_held) parts[order[place]] = 0;
    owed %= size;
  }
  return parts;
}

PartNumbers deal_folds(const Dataset& dataset, const KFoldOptions& options) {
  const std::size_t folds = options.folds;
  if (!options.groups.empty()) {
    const std::vector<double> shares(folds, 1 / static_cast<double>(folds));
    return deal_groups(dataset, options, shares, "k_fold");
  }
  const Random random(options.seed, "k_fold", {});
  PartNumbers parts(dataset.size());
  if (options.stratify) {
    const Indices order = shuffled_within_classes(class_numbers(dataset, true, "k_fold"), random);
    for (std::size_t place = 0; place < order.size(); ++place) parts[order[place]] = place % folds;
  } else {
    const Permutation place_of(parts.size(), random);
    for (std::size_t index = 0; index < parts.size(); ++index) {
      parts[index] = place_of(index) % folds;
    }
  }
  return parts;
}

Split hold_out(const Dataset& dataset, const PartNumbers& parts, std::size_t held_part) {
  Indices train;
  Indices valid;
  for (std::size_t index = 0; index < parts.size(); ++index) {
    (parts[index] == held_part ? valid : train).push_back(index);
  }
  return {subset(dataset, std::move(train)), subset(dataset, std::move(valid))};
}

}  // namespace
}  // namespace detail

Split split(const Dataset& dataset, const SplitOptions& options) {
  const double fraction = options.valid_fraction;
  if (!(fraction > 0 && fraction < 1)) {
    detail::fail<UsageError>("split: valid_fraction must be between 0 and 1, got {}", fraction);
  }
  return detail::hold_out(dataset, detail::deal_split(dataset, options), 0);
}

std::vector<Split> k_fold(const Dataset& dataset, const KFoldOptions& options) {
  if (options.folds < 2 || options.folds > dataset.size()) {
    detail::fail<UsageError>(
        "k_fold: {} examples cannot make {} folds; expected from 2 to one an example",
        dataset.size(), options.folds);
  }
  const detail::PartNumbers parts = detail::deal_folds(dataset, options);
  std::vector<Split> splits;
  splits.reserve(options.folds);
  for (std::size_t fold = 0; fold < options.folds; ++fold) {
    splits.push_back(detail::hold_out(dataset, parts, fold));
  }
  return splits;
}

}  // namespace headrace
