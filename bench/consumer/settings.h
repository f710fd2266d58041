#pragma once

#include <cstddef>
#include <limits>
#include <span>
#include <string>

namespace headrace::bench {

/// What one run does. Each member is an argument of the same name, as in `batches=100`.
struct Settings {
  std::string data{};
  /// In place of `data`: this many examples of one byte, in memory, which leaves only the engine.
  std::size_t empty_examples = 0;
  std::string pipeline{};
  std::size_t batch_size = 128;
  bool block_shuffle = false;
  /// Each example sleeps this long after `pipeline`, as if a core of its own computed.
  double example_seconds = 0;
  std::string pipeline_after_sleep{};
  /// For a table: its `memory_limit`, and whether the pipeline is chosen for it and fitted.
  std::size_t table_memory_limit = 0;
  bool fit_table = false;
  std::size_t workers = 0;
  std::size_t memory_budget = 0;
  std::size_t cache_bytes = 0;
  /// Puts a `SynchronousReader`, which keeps its images in this file, in the loader's place.
  std::string decoded_file{};

  /// The warm-up lasts until both are reached, and is not recorded.
  std::size_t warm_up_batches = 0;
  double warm_up_seconds = 0;
  /// The recorded stretch ends when either is reached.
  std::size_t batches = std::numeric_limits<std::size_t>::max();
  double seconds = std::numeric_limits<double>::infinity();

  /// The consumer sleeps this long after each batch.
  double step_seconds = 0;
  /// It also sleeps `stall_seconds` after its first batch and every `stall_every` from there.
  std::size_t stall_every = 0;
  double stall_seconds = 0;

  /// Whether each batch's bytes are hashed, which takes of the consumer's step.
  bool checksums = false;
  /// Whether each batch's line is written at once, for a script that acts on it.
  bool flush = false;
  bool watch_memory = false;
  /// Where to write the profile's page, if anywhere.
  std::string html{};
};

/// An unknown name or a malformed value is a `UsageError`.
Settings parse_settings(std::span<char* const> arguments);

}  // namespace headrace::bench
