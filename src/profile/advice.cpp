#include "src/profile/advice.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "src/base/text/figures.h"
#include "src/base/text/sizes.h"

namespace headrace::detail {
namespace {

using Form = LoaderFacts::Form;

/// What an index adds to JPEGs, and the margin that a cache needs over its contents.
constexpr double index_factor = 1.1;
constexpr double cache_factor = 1.15;

/// A flag's size, rounded up to a power of two, or half way to the next.
std::string flag_size(double bytes) {
  const double mebibytes = std::max(bytes / (1 << 20), 1.0);
  const double power = std::exp2(std::ceil(std::log2(mebibytes)));
  const auto rounded =
      static_cast<std::uint64_t>(power > 2 && mebibytes <= 0.75 * power ? 0.75 * power : power);
  return rounded % 1024 == 0 ? fmt::format("{}G", rounded / 1024) : fmt::format("{}M", rounded);
}

class Advisor {
 public:
  Advisor(const BatchSums& sums, const LoaderFacts& facts) : sums_(sums), facts_(facts) {}

  std::string for_storage() {
    if (!facts_.feed.empty()) {
      return "Make the examples faster, or move work from their source into transformers, which "
             "run on all the workers.";
    }
    const bool waits = sums_.costs.storage_reads > 0;
    if (facts_.form == Form::image_files) offer_pack();
    if (facts_.form == Form::arrays && may_keep_examples()) {
      offers_.push_back(fmt::format("pack the data ({}; photographs take far less with {})",
                                    size_text(facts_.stored_bytes), "`--jpeg-quality 90`"));
    }
    if (facts_.form == Form::pack && waits && !facts_.is_block_shuffled) {
      offers_.emplace_back("use `--block-shuffle` if seeks are slow");
    }
    offer_cache(facts_.prefix_bytes > 0 ? std::min(facts_.prefix_bytes, indexed_bytes())
                                        : indexed_bytes());
    if (!waits) {
      offer_workers();
      return join("use more cores");
    }
    if (facts_.stored_bytes == 0) return join("move the data to faster storage");
    return join(fmt::format(
        "move the data to faster storage, or use `--disk-cache {}` if it is on a network",
        flag_size(cache_factor * facts_.stored_bytes)));
  }

  std::string for_dataset() {
    if (facts_.form == Form::image_files) offer_pack();
    offer_cache(facts_.prefix_bytes > 0 ? std::min(facts_.prefix_bytes, indexed_bytes())
                                        : indexed_bytes());
    if (!std::ranges::all_of(facts_.customs, &CustomTraits::blocks)) offer_workers();
    offers_.emplace_back(
        "have the data set do less: leave decoding and augmenting to the pipeline's transformers, "
        "which run on all the workers");
    return join({});
  }

  std::string for_decode() {
    const auto decoded = static_cast<double>(sums_.costs.pixels_decoded);
    const auto stored = static_cast<double>(sums_.costs.pixels_stored);
    // An index saves only the skipping to a window.
    const bool index_helps = facts_.form == Form::image_files && decoded < stored / 2 &&
                             sums_.costs.cache_hits < sums_.examples / 2;
    if (index_helps) offer_pack();
    if (facts_.prefix_bytes > 0) {
      offer_cache(facts_.prefix_bytes);
    } else if (index_helps) {
      offer_cache(indexed_bytes());
    }
    offer_workers();
    return join(decoded < stored / 2 ? "use more cores"
                                     : "store smaller images, or use more cores");
  }

  std::string for_transformer(std::size_t stage) {
    if (stage < facts_.prefix_end) offer_cache(facts_.prefix_bytes);
    offer_workers();
    offers_.push_back(fmt::format("give '{}' less to do, such as by cropping or shrinking first",
                                  facts_.stages[stage]));
    return join({});
  }

 private:
  double indexed_bytes() const {
    return facts_.stored_bytes * (facts_.form == Form::image_files ? index_factor : 1);
  }

  /// A pack or a cache would freeze whatever a user's data set draws.
  bool may_keep_examples() const {
    const auto is_declared = [](const CustomTraits& custom) {
      return custom.is_deterministic == true;
    };
    return std::ranges::all_of(facts_.customs, is_declared);
  }

  void offer_pack() {
    if (!may_keep_examples()) return;
    offers_.push_back(fmt::format("pack the data ({})", size_text(indexed_bytes())));
  }

  void offer_cache(double contents) {
    const double bytes = cache_factor * contents;
    const auto capacity = static_cast<double>(facts_.cache_capacity);
    if (bytes <= 0 || !may_keep_examples()) return;
    if (bytes <= capacity) {
      cache_will_help_ = sums_.costs.cache_misses > sums_.examples / 10;
    } else if (bytes <= capacity + static_cast<double>(facts_.available_memory)) {
      offers_.push_back(fmt::format("allow `--cache {}`", flag_size(bytes)));
    }
  }

  void offer_workers() {
    if (facts_.workers >= facts_.cores) return;
    offers_.push_back(fmt::format("use all the cores with `--workers {}`", facts_.cores));
  }

  std::string join(std::string_view last_resort) {
    if (cache_will_help_)
      return "The cache has room for all of it, so later epochs will be faster.";
    if (offers_.empty()) offers_.emplace_back(last_resort);
    std::string text = fmt::format("{}.", fmt::join(offers_, ", or "));
    text[0] = static_cast<char>(std::toupper(text[0]));
    return text;
  }

  const BatchSums& sums_;
  const LoaderFacts& facts_;
  std::vector<std::string> offers_;
  bool cache_will_help_ = false;
};

}  // namespace

std::string advise(const Blame& blame, const BatchSums& sums, const LoaderFacts& facts) {
  Advisor advisor(sums, facts);
  switch (blame.cause) {
    case Cause::storage:
      return advisor.for_storage();
    case Cause::dataset:
      return advisor.for_dataset();
    case Cause::decode:
      return advisor.for_decode();
    case Cause::transformer:
      return advisor.for_transformer(blame.stage);
    case Cause::budget:
      return fmt::format("Allow `--memory-budget {}`.",
                         flag_size(std::max(facts.ample_budget, 2 * facts.budget)));
    case Cause::consumer:
    case Cause::loader:
    case Cause::unknown:
      break;
  }
  return "Speed up the consumer: a faster loader would gain little.";
}

}  // namespace headrace::detail
