#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "src/stream/fetch.h"

namespace headrace::detail {

class Reader;

/// What changes one read in ten passes this many comparisons about once in a million times.
constexpr std::size_t fewest_matches = 128;

/// What the user has said of a data set of their own.
struct CustomTraits {
  std::string name{};
  /// Whether an index gives the same example every time; unknown unless it was declared.
  std::optional<bool> is_deterministic{};
  bool blocks = true;
  std::size_t size = 0;
};

/// The user's code behind a `CustomDataset`. Any threads may call it.
class CustomCode {
 public:
  virtual ~CustomCode() = default;

  virtual const CustomTraits& traits() const = 0;

  /// Of all the sources of an example that has just been fetched through `fetch`.
  virtual std::uint32_t checksum(std::size_t index, const Fetch& fetch) const = 0;

  /// Asks the user's code for an example once more, and gives the checksum of all its sources.
  virtual std::uint32_t checksum_anew(std::size_t index) const = 0;
};

/// An example, by its index in the user's own data set. `code` is null for any other data.
struct CustomExample {
  const CustomCode* code = nullptr;
  std::size_t index = 0;
};

/// For an `operation` that stores one result for each index. It reads some examples of each user's
/// data set twice, unless that is declared either way, and throws `UsageError` if one varies.
void require_deterministic(const Reader& reader, std::string_view operation);

}  // namespace headrace::detail
