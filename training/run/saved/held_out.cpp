#include "training/run/saved/held_out.h"

#include <algorithm>

#include "headrace/account.h"
#include "src/base/core/access.h"
#include "src/loader/state/fingerprint.h"

namespace headrace::detail {
namespace {

constexpr const char* held_out_note = "held_out";
constexpr const char* held_out_split_note = "held_out_split";

/// A random share of a range, or with a `fraction` of 0, all of it.
struct HeldOutShare {
  ExampleRange range{};
  double fraction = 0;
  std::uint64_t seed = 0;
  /// The size of the whole data set.
  std::size_t examples = 0;
  std::uint64_t data_hash = 0;
};

std::uint64_t data_hash_of(const Dataset& data) {
  return fingerprint(*Access::impl(data)).sample;
}

Notes notes_for_share(const Dataset& data, ExampleRange range, double fraction,
                      std::uint64_t seed) {
  return {{held_out_note, fmt::format("{} {} {} {} {} {}", range.begin, range.end, fraction, seed,
                                      data.size(), data_hash_of(data))},
          {held_out_split_note, account(data).split}};
}

std::optional<HeldOutShare> share_in(const Notes& notes) {
  HeldOutShare share;
  const bool is_there = read_note(notes, held_out_note, share.range.begin, share.range.end,
                                  share.fraction, share.seed, share.examples, share.data_hash);
  return is_there ? std::optional(share) : std::nullopt;
}

Dataset examples_in(const Dataset& data, ExampleRange range) {
  return range.begin == 0 && range.end == data.size() ? data : subset(data, range.begin, range.end);
}

/// Validation examples from the training data itself are never trained on.
Dataset train_beside(const Dataset& data, std::optional<ExampleRange> train, ExampleRange valid) {
  if (train) {
    if (std::max(train->begin, valid.begin) < std::min(train->end, valid.end)) {
      fail<UsageError>("--subset and --valid-subset overlap");
    }
    return examples_in(data, *train);
  }
  if (valid.end - valid.begin == data.size()) {
    fail<UsageError>("--valid-subset leaves nothing to train on");
  }
  return concatenate({subset(data, 0, valid.begin), subset(data, valid.end, data.size())});
}

}  // namespace

RunData divide_data(const Dataset& data, const RunOptions& options) {
  const auto ways = {options.valid.has_value(), options.valid_fraction.has_value(),
                     options.valid_subset.has_value()};
  if (std::ranges::count(ways, true) > 1) {
    fail<UsageError>("run: give only one of valid, valid_fraction and valid_subset");
  }
  if (const std::optional<ExampleRange> range = options.valid_subset) {
    const Dataset valid = examples_in(data, *range);
    return {train_beside(data, options.subset, *range), valid, notes_for_share(data, *range, 0, 0)};
  }
  const ExampleRange range = options.subset.value_or(ExampleRange{0, data.size()});
  if (!options.valid_fraction) return {examples_in(data, range), options.valid};
  const Split parts = split(examples_in(data, range), {*options.valid_fraction, *options.seed});
  return {parts.train, parts.valid,
          notes_for_share(data, range, *options.valid_fraction, *options.seed)};
}

std::optional<double> held_out_fraction(const Notes& notes) {
  const std::optional<HeldOutShare> share = share_in(notes);
  return share && share->fraction > 0 ? std::optional(share->fraction) : std::nullopt;
}

std::string held_out_split(const Notes& notes) {
  return note_in(notes, held_out_split_note);
}

Dataset held_out_again(const Dataset& data, const Notes& notes) {
  const std::optional<HeldOutShare> share = share_in(notes);
  if (!share) {
    fail<UsageError>(
        "held out: the run has no record of holding out a part of its data, as --valid-fraction "
        "and --valid-subset do");
  }
  if (data.size() != share->examples) {
    fail<UsageError>("held out: the run's data had {} examples, and this has {}; give all of it",
                     share->examples, data.size());
  }
  if (data_hash_of(data) != share->data_hash) {
    fail<UsageError>("held out: this is not the run's data: the order, keys or contents differ");
  }
  const Dataset part = examples_in(data, share->range);
  return share->fraction > 0 ? split(part, {share->fraction, share->seed}).valid : part;
}

}  // namespace headrace::detail
