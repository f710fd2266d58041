#pragma once

// Each target gives one input to a parser, as a user's file or text would reach it. It returns if
// the input was taken, and throws an `Error` if it was refused. All else is a finding.

#include <filesystem>
#include <stdexcept>
#include <string>
#include <string_view>

#include "headrace/headrace.h"
#include "src/base/core/bytes.h"

// seeds.py makes the first inputs of each.
#define HEADRACE_FUZZ_TARGETS(X) \
  X(jpeg)                        \
  X(exif)                        \
  X(bmp_pnm)                     \
  X(codecs)                      \
  X(pack)                        \
  X(idx)                         \
  X(npy)                         \
  X(npz)                         \
  X(zip)                         \
  X(tar)                         \
  X(shard_index)                 \
  X(shard_pattern)               \
  X(hdf5)                        \
  X(cifar)                       \
  X(image_list)                  \
  X(csv)                         \
  X(libsvm)                      \
  X(table_layout)                \
  X(pipeline)                    \
  X(model)                       \
  X(checkpoint)                  \
  X(loader_state)

namespace headrace::fuzz {

#define HEADRACE_DECLARE(name) void fuzz_##name(std::string_view input);
HEADRACE_FUZZ_TARGETS(HEADRACE_DECLARE)
#undef HEADRACE_DECLARE

/// A few bytes may rightly describe a huge image. What asks a budget for more than this is refused,
/// so that a huge allocation is always one that no budget knew of.
inline constexpr std::size_t most_scratch = std::size_t{1} << 20;

/// For what must be so whatever the input.
inline void require(bool holds, const char* promise) {
  if (!holds) throw std::logic_error(std::string("broken: ") + promise);
}

inline detail::Bytes bytes_of(std::string_view text) {
  return {reinterpret_cast<const std::uint8_t*>(text.data()), text.size()};
}

/// Draws that are the same each time for one input.
inline Random random_for(std::string_view input) {
  return {1, input, {}};
}

/// Writes a file in this process's temporary folder, in place of any of that name.
std::filesystem::path write_file(const std::filesystem::path& name, std::string_view contents);

}  // namespace headrace::fuzz
