#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "headrace/headrace.h"
#include "tests/support/files.h"

namespace headrace::testing {

/// An uncompressed PNG of a picture of three channels.
std::vector<std::uint8_t> plain_png(const Tensor& picture);

/// Writes `count` images of at least 24 pixels a side, in the classes `cat` and `dog`: JPEGs of
/// random kinds, some of them wider than a tile, and a few PNGs.
void write_assorted_images(const TempFolder& folder, int count, std::uint64_t seed);

/// Packs a data set to `path`, and opens the pack.
Dataset packed(const Dataset& dataset, const std::filesystem::path& path,
               const OpenOptions& options = {});

/// The committed pack of format version 1. Its last example is a marker.
std::filesystem::path sample_pack();

/// An example as it was delivered, or its error.
struct Attempt {
  std::vector<Tensor> sources{};
  std::string error{};

  bool operator==(const Attempt&) const = default;
};

/// One epoch of a loader with batches of one example, going on past those that fail.
std::vector<Attempt> attempt_epoch(Loader& loader);

/// The same for every example of a data set, in order, after the pipeline.
std::vector<Attempt> attempt_all(const Dataset& dataset, const Pipeline& pipeline = {});

}  // namespace headrace::testing
