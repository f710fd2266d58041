#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "headrace/dataset.h"
#include "headrace/error.h"
#include "headrace/pipeline.h"

namespace headrace {

struct PackOptions {
  /// Stores decoded color images as JPEG of this quality, from 1 to 100, which changes their
  /// pixels. Images that are already encoded, and sources of other kinds, are never changed.
  std::optional<int> jpeg_quality{};
  /// With `skip`, a bad example keeps its place as a marker, and reading it gives its error.
  /// `substitute` is a `UsageError`.
  OnError on_error = OnError::fail;
  /// The threads that encode; 0 means one for each core.
  std::size_t workers = 0;
  /// The bytes of work in flight; 0 means what a `Loader` would take.
  std::size_t memory_budget = 0;
  /// Called on the calling thread after each example; what it throws abandons the pack.
  std::function<void(std::size_t examples_done)> on_progress{};
  /// Writes the examples in a random order, the same each time, as `BlockShuffledScheme` needs.
  /// Each keeps its key.
  bool shuffle = false;
  /// Transformers to apply once, such as `resize(256)`. They must draw nothing. Their results are
  /// stored as pixels, or with `jpeg_quality` as JPEG.
  Pipeline pipeline{};
};

struct PackReport {
  std::size_t examples = 0;
  std::uint64_t bytes = 0;
  /// The images that were stored as they are, which cost a whole read for any window.
  std::size_t unindexed_images = 0;
  std::vector<BadExample> bad{};
};

/// Writes a data set as one file from which a window of an image costs only the blocks under it;
/// `open` reads it back, with the same keys, sources, classes and pixels, and unless it is shuffled
/// the same order. The file appears whole or not at all, and replaces only an earlier pack.
PackReport pack(const Dataset& dataset, const std::filesystem::path& path,
                const PackOptions& options = {});

}  // namespace headrace
