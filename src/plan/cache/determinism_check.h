#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>

#include "src/plan/cache/slabs.h"
#include "src/stream/step.h"

namespace headrace::detail {

/// Keeps a cache from freezing the augmentation in a user's data set. Any threads may use it.
///
/// Unless the user has declared whether it is deterministic, each read is compared by checksum with
/// the example's first. An example is kept only once another epoch has given the same, so what
/// changes only some examples, or only between epochs, shows before anything is served. A share of
/// the hits is still read and compared, for what begins to change later. One difference is final.
class DeterminismCheck {
 public:
  /// The checksums come out of `slabs`.
  DeterminismCheck(Slabs& slabs, std::size_t examples) : slabs_(slabs), examples_(examples) {}

  /// Whether what the cache has of an example may stand for a call of the user's code.
  bool may_serve(const PlacedExample& example, const CustomExample& custom) const;

  /// Judges an example that has just been read through `fetch`: whether the cache may keep it. It
  /// may call the user's code, and throw what that does.
  bool admit(const PlacedExample& example, const CustomExample& custom, const Fetch& fetch);

  /// A data set that is not cached, because it varies or is declared to; null if there is none.
  const CustomTraits* refused() const { return refused_; }

 private:
  /// What is known of one example.
  struct Sighting {
    enum class State : std::uint16_t { unseen, seen, confirmed };

    std::uint32_t checksum = 0;
    /// The latest epoch that read it, modulo 65,536.
    std::uint16_t epoch = 0;
    State state = State::unseen;
  };

  /// A sighting for each example; null if the cache has no room for them.
  Sighting* sightings();

  /// Reads a small data set's example some more times, since two passes would prove too little.
  bool repeats(const CustomExample& custom, std::uint32_t checksum);

  Slabs& slabs_;
  std::size_t examples_;
  /// Guards the sightings.
  std::mutex mutex_;
  bool has_allocated_ = false;
  Sighting* sightings_ = nullptr;
  std::atomic<std::size_t> matches_ = 0;
  std::atomic<bool> has_differed_ = false;
  std::atomic<const CustomTraits*> refused_ = nullptr;
};

}  // namespace headrace::detail
