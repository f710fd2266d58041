#include <algorithm>
#include <cmath>

#include "headrace/table_transformers.h"
#include "src/base/core/fail.h"
#include "transformers/table/id_step.h"

namespace headrace {
namespace detail {
namespace {

/// Each bucket takes an equal share of what is left, so that a value which most rows have, such as
/// 0, uses up only one.
std::vector<double> even_boundaries(std::vector<double> sample, std::size_t buckets) {
  std::ranges::sort(sample);
  std::vector<double> boundaries;
  auto start = sample.begin();
  for (; buckets > 1 && start != sample.end(); --buckets) {
    const auto share = (sample.end() - start + buckets - 1) / buckets;
    const auto [first_equal, past_equal] = std::equal_range(start, sample.end(), start[share - 1]);
    // Equal values stay together, on the side that is nearer to the share.
    const auto end = start + share;
    start = first_equal != start && end - first_equal < past_equal - end ? first_equal : past_equal;
    if (start != sample.end()) boundaries.push_back(*start);
  }
  return boundaries;
}

/// Keeps a uniform sample of each column.
class BucketLearner final : public Learner {
 public:
  BucketLearner(std::vector<std::string> columns, std::vector<ColumnPlace> places,
                BucketizeOptions options)
      : columns_(std::move(columns)),
        places_(std::move(places)),
        options_(std::move(options)),
        sample_size_(std::clamp<std::size_t>(4'000'000 / places_.size(), 1000, 100'000)),
        samples_(places_.size()) {}

  void add(const BatchContents& batch) override {
    for (std::size_t column = 0; column < places_.size(); ++column) {
      const BatchColumn cells(batch.sources, places_[column]);
      for (std::size_t row = 0; row < batch.size; ++row) offer(cells.number(row), samples_[column]);
    }
  }

  Transformer fitted() override {
    for (Sample& sample : samples_) {
      options_.boundaries.push_back(even_boundaries(std::move(sample.kept), options_.buckets));
    }
    return Bucketize(columns_, options_);
  }

 private:
  struct Sample {
    std::vector<double> kept;
    std::uint64_t seen = 0;
  };

  /// A reservoir, whose draws are hashes of the count so far.
  void offer(double number, Sample& sample) const {
    if (std::isnan(number)) return;
    if (++sample.seen <= sample_size_) return sample.kept.push_back(number);
    const std::uint64_t place = number_key(static_cast<double>(sample.seen)) % sample.seen;
    if (place < sample_size_) sample.kept[place] = number;
  }

  std::vector<std::string> columns_;
  std::vector<ColumnPlace> places_;
  BucketizeOptions options_;
  std::size_t sample_size_;
  std::vector<Sample> samples_;
};

/// How many boundaries are at or below a number. It has no branch for the data to mispredict.
std::size_t bucket_of(double number, std::span<const double> boundaries) {
  if (boundaries.empty()) return 0;
  std::size_t first = 0;
  for (std::size_t count = boundaries.size(); count > 1; count -= count / 2) {
    first += static_cast<std::size_t>(boundaries[first + count / 2] <= number) * (count / 2);
  }
  return first + static_cast<std::size_t>(boundaries[first] <= number);
}

class BucketizeStep final : public IdStep {
 public:
  static OptionTable table(std::vector<std::string>& names, BucketizeOptions& options) {
    return {Option("columns", names, "Left empty, all that hold numbers.").leading(),
            Option("buckets", options.buckets, "The most buckets that `fit` makes for a column.")
                .left_out_if(!options.boundaries.empty()),
            Option("boundaries", options.boundaries,
                   "Learnt: for each column, where each bucket but the first starts."),
            into_option(options.into)};
  }

  BucketizeStep(const std::vector<std::string>& names, const BucketizeOptions& options)
      : IdStep("bucketize", names, options.into), options_(options) {
    expect_count(options.buckets, "buckets", 2);
    expect_one_for_each_column(options.boundaries.size(), "a list of boundaries");
    for (std::size_t column = 0; column < options.boundaries.size(); ++column) {
      const std::vector<double>& list = options.boundaries[column];
      if (!std::ranges::all_of(list, [](double number) { return std::isfinite(number); }) ||
          std::ranges::adjacent_find(list, std::greater_equal()) != list.end()) {
        fail<UsageError>("bucketize: the boundaries of '{}' must be finite, and rise",
                         names[column]);
      }
      add_id_column(names[column], list.size() + 2);
    }
  }

  bool is_fitted() const override { return !options_.boundaries.empty(); }

  std::unique_ptr<Learner> learner(const Schema& input, const Reader& /*data*/) const override {
    const std::vector<std::string> names = columns_or_all(input, false);
    return std::make_unique<BucketLearner>(names, place_numbers(input, names), options_);
  }

 private:
  void check(const Schema& input) const override { place_numbers(input, columns()); }

  void write(const std::vector<Source>& sources, const BatchCall& call,
             const std::vector<IdWriter>& ids) const override {
    const std::vector<BatchColumn> all = cells_of(sources, call);
    for (std::size_t column = 0; column < all.size(); ++column) {
      const BatchColumn cells = all[column];
      const std::span<const double> boundaries = options_.boundaries[column];
      for (std::size_t row = 0; row < call.rows; ++row) {
        const double number = cells.number(row);
        ids[column].set(row, std::isnan(number) ? 0 : 1 + bucket_of(number, boundaries));
      }
    }
  }

  BucketizeOptions options_;
};

}  // namespace

Declaration declare_bucketize() {
  return declare<BucketizeStep>(
      {.class_name = "Bucketize",
       .group = Group::tables,
       .summary = "Adds an id for the bucket that each column's number falls in.",
       .details = "The id is 0 for a missing cell, or else 1 plus the number of boundaries at or "
                  "below the cell. Each column's ids are moved past those that the source has "
                  "already. `fit` learns boundaries that fill the buckets about equally, from a "
                  "sample of up to 100,000 rows.",
       .example = "bucketize(age, boundaries=[[25, 40, 65]])"});
}

}  // namespace detail

Bucketize::Bucketize(const std::vector<std::string>& columns, const BucketizeOptions& options)
    : Transformer(detail::make_operation<detail::BucketizeStep>(columns, options)) {}

}  // namespace headrace
