// Saved models depend on these ids, so how they follow from the cells must never change.

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "headrace/table_transformers.h"
#include "src/base/core/fail.h"
#include "src/base/random/hash.h"
#include "transformers/table/id_step.h"

namespace headrace {
namespace detail {
namespace {

class HashBucketsStep final : public IdStep {
 public:
  static OptionTable table(std::vector<std::string>& names, std::size_t& buckets,
                           HashBucketsOptions& options) {
    return {Option("columns", names).required(), Option("buckets", buckets).required(),
            into_option(options.into)};
  }

  HashBucketsStep(const std::vector<std::string>& names, std::size_t buckets,
                  const HashBucketsOptions& options)
      : IdStep("hash_buckets", names, options.into), buckets_(buckets) {
    if (names.empty()) fail<UsageError>("hash_buckets: it needs a column");
    expect_count(buckets, "buckets", 1);
    for (const std::string& column : names) add_id_column(column, 1 + buckets);
  }

 private:
  void write(const std::vector<Source>& sources, const BatchCall& call,
             const std::vector<IdWriter>& ids) const override {
    const std::vector<BatchColumn> all = cells_of(sources, call);
    for (std::size_t column = 0; column < all.size(); ++column) {
      const BatchColumn cells = all[column];
      for (std::size_t row = 0; row < call.rows; ++row) {
        const std::uint64_t key = cells.key(row);
        ids[column].set(row, key == missing_key ? 0 : 1 + key % buckets_);
      }
    }
  }

  std::size_t buckets_;
};

class CrossStep final : public IdStep {
 public:
  static OptionTable table(std::vector<std::string>& names, std::size_t& buckets,
                           CrossOptions& options) {
    return {Option("columns", names).required(), Option("buckets", buckets).required(),
            into_option(options.into)};
  }

  CrossStep(const std::vector<std::string>& names, std::size_t buckets, const CrossOptions& options)
      : IdStep("cross", names, options.into), buckets_(buckets) {
    if (names.size() < 2) fail<UsageError>("cross: it needs two or more columns");
    expect_count(buckets, "buckets", 1);
    add_id_column(fmt::format("{}", fmt::join(names, ", ")), buckets);
    for (const std::string& column : names) bucket_names_.push_back("bucketize(" + column + ")");
  }

 private:
  /// A bucket's id stands as the key of its column.
  std::vector<ColumnPlace> place_keys(const Schema& input) const {
    std::vector<ColumnPlace> places = place_columns(input, columns(), name());
    for (std::size_t column = 0; column < places.size(); ++column) {
      for (std::size_t source = 0; source < input.sources.size(); ++source) {
        const SourceSpec& spec = input.sources[source];
        const auto found = std::ranges::find(spec.columns, bucket_names_[column]);
        if (places[column].is_text || found == spec.columns.end()) continue;
        if (spec.dtype != DType::int64 || spec.shape != Shape{std::ssize(spec.columns)}) continue;
        places[column] = {source, static_cast<std::size_t>(found - spec.columns.begin()),
                          spec.columns.size(), true};
      }
    }
    return places;
  }

  void write(const std::vector<Source>& sources, const BatchCall& call,
             const std::vector<IdWriter>& ids) const override {
    std::vector<BatchColumn> cells;
    for (const ColumnPlace& place : place_keys(call.input)) cells.emplace_back(sources, place);
    std::vector<std::uint64_t> keys(cells.size());
    for (std::size_t row = 0; row < call.rows; ++row) {
      for (std::size_t i = 0; i < cells.size(); ++i) keys[i] = cells[i].key(row);
      ids[0].set(row, hash_bytes(std::as_bytes(std::span(keys))) % buckets_);
    }
  }

  std::size_t buckets_;
  std::vector<std::string> bucket_names_;
};

}  // namespace

Declaration declare_hash_buckets() {
  return declare<HashBucketsStep>(
      {.class_name = "HashBuckets",
       .group = Group::tables,
       .summary = "Adds an id for each column, by a hash of its cell.",
       .details = "The id is 0 for a missing cell, or else 1 plus the hash modulo `buckets`. Each "
                  "column's ids are moved past those that the source has already. It takes words "
                  "and numbers, has nothing to fit, and no release will change its hash.",
       .example = "hash_buckets(user, 65536)"});
}

Declaration declare_cross() {
  return declare<CrossStep>(
      {.class_name = "Cross",
       .group = Group::tables,
       .summary = "Adds one id for two or more columns together, by a hash.",
       .details =
           "A missing cell is a value like any other, and a column that an earlier `bucketize` "
           "took counts by its bucket. The ids are moved past those that the source has already.",
       .example = "bucketize(age) | cross([age, job], 1000)"});
}

}  // namespace detail

HashBuckets::HashBuckets(const std::vector<std::string>& columns, std::size_t buckets,
                         const HashBucketsOptions& options)
    : Transformer(detail::make_operation<detail::HashBucketsStep>(columns, buckets, options)) {}

Cross::Cross(const std::vector<std::string>& columns, std::size_t buckets,
             const CrossOptions& options)
    : Transformer(detail::make_operation<detail::CrossStep>(columns, buckets, options)) {}

}  // namespace headrace
