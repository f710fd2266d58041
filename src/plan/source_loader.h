#pragma once

#include <optional>
#include <string>

#include "src/plan/cache/cache.h"
#include "src/plan/source_plan.h"

namespace headrace::detail {

/// One source of one example, between its fetch and its passes.
struct Loaded {
  enum class From { reader, cache, reader_past_cache, reader_for_cache };

  Record record;
  From from = From::reader;
  bool is_prefix_result = false;

  bool is_hit() const { return from == From::cache; }
  bool is_miss() const { return from == From::reader_past_cache || from == From::reader_for_cache; }
};

/// Gets one source from the cache or the reader, runs what is left of its plan, and fills the cache
/// on the way. Any threads may use it.
class SourceLoader {
 public:
  /// `chain` and `cache` must outlive it.
  SourceLoader(const Reader& reader, const Chain& chain, Cache& cache);

  /// Sets `loaded.from` first, for `window_for`.
  void fetch(const PlacedExample& example, const Fetch& fetch, Loaded& loaded) const;

  /// The part of an image that the fetch under way must get. `route` is working memory.
  Window window_for(const Loaded& loaded, Size stored, int orientation,
                    const PlacedExample& example, Route& route) const;

  void run(const Loaded& loaded, const PlacedExample& example, Workspace& workspace,
           Destination destination) const;

  bool has_plain_steps() const { return whole_.has_plain_steps(); }

  /// The last step whose result a cache could keep; null if there is none.
  const PlacedStep* last_of_prefix() const { return last_of_prefix_; }

  /// As `SourcePlan::take_table`, if one table serves examples from the cache and from the reader.
  /// A copy that has given it up still shares the cache with the original.
  std::optional<ByteTable> take_table();

  /// As in "features: fused(resize | flatten)".
  std::string describe() const;

 private:
  void fill_and_run(const Record& record, const PlacedExample& example, Workspace& workspace,
                    Destination destination) const;

  std::size_t source_;
  std::size_t stored_element_size_;
  SourcePlan whole_;
  const PlacedStep* last_of_prefix_ = nullptr;
  Cache::Shelf* shelf_ = nullptr;
  /// With a shelf that may keep pixels: the deterministic steps at the front, and the rest.
  std::optional<SourcePlan> prefix_;
  std::optional<SourcePlan> suffix_;
};

}  // namespace headrace::detail
