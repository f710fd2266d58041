#pragma once

// Each target gives one input to a parser, as a user's file or text would reach it. It returns if
// the input was taken, and throws an `Error` if it was refused. All else is a finding.

#include <algorithm>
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
  X(heif)                        \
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
  X(folder)                      \
  X(coco)                        \
  X(voc)                         \
  X(yolo)                        \
  X(arrow)                       \
  X(parquet)                     \
  X(csv)                         \
  X(libsvm)                      \
  X(table_layout)                \
  X(url)                         \
  X(aws_settings)                \
  X(s3_listing)                  \
  X(http_range)                  \
  X(disk_cache)                  \
  X(short_text)                  \
  X(pipeline)                    \
  X(model)                       \
  X(checkpoint)                  \
  X(run_notes)                   \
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

/// Removes the text up to the first `end`, and that too, and returns it. Without one it takes all.
inline std::string_view take_until(std::string_view& text, std::string_view end) {
  const std::string_view taken = text.substr(0, text.find(end));
  text.remove_prefix(std::min(taken.size() + end.size(), text.size()));
  return taken;
}

/// Uses the first examples in one of the ways that the commands do. `input` decides which.
void use(const Dataset& all, std::string_view input);

/// Writes a file in this process's temporary folder, in place of any of that name.
std::filesystem::path write_file(const std::filesystem::path& name, std::string_view contents);

}  // namespace headrace::fuzz
