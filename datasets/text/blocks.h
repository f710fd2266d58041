#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "headrace/datasets.h"
#include "src/base/core/function_ref.h"

namespace headrace::detail {

/// Whole rows of a text file.
struct TextBlock {
  std::string text{};
  std::size_t first_line = 1;
};

/// Cuts a text file into blocks, and has several parsed at once, in bounded memory.
class BlockParser {
 public:
  /// With a `separator`, quoted cells may span lines. No `workers` means one for each core.
  /// A file that is not local is downloaded here, once for all runs.
  BlockParser(const std::filesystem::path& path, const OpenOptions& options,
              std::optional<char> separator, std::size_t workers);

  /// How many blocks are parsed in a round.
  std::size_t slots() const { return slots_; }

  /// Goes through the file. In each round, `parse` is called in parallel for a block in each slot,
  /// and then `gather` on this thread, in the file's order. Of what they throw, the earliest in the
  /// file is thrown on. Returns the file's encoding.
  std::string run(FunctionRef<void(std::size_t slot, const TextBlock& block)> parse,
                  FunctionRef<void(std::size_t slot)> gather) const;

 private:
  std::shared_ptr<const ByteSource> file_;
  std::string path_;
  std::string encoding_;
  std::optional<char> separator_;
  std::size_t workers_;
  std::size_t slots_;
};

}  // namespace headrace::detail
