#include "src/stream/custom_code.h"

#include <map>
#include <vector>

#include "src/base/core/fail.h"
#include "src/base/core/faults.h"
#include "src/stream/reader.h"
#include "src/system/threads/interruption.h"

namespace headrace::detail {
namespace {

bool differs_when_read_again(const CustomExample& example) {
  try {
    const std::uint32_t first = example.code->checksum_anew(example.index);
    return example.code->checksum_anew(example.index) != first;
  } catch (const UserCodeError&) {
    throw;
  } catch (const DataError&) {
    return false;  // The caller meets a bad example again, and knows what to do with it.
  }
}

bool varies(const CustomCode& code, const std::vector<std::size_t>& indices) {
  if (const std::optional<bool> declared = code.traits().is_deterministic) return !*declared;
  for (std::size_t trial = 0; trial < fewest_matches; ++trial) {
    check_for_interruption();
    const std::size_t index = indices[trial * indices.size() / fewest_matches];
    if (differs_when_read_again({&code, index})) return true;
  }
  return false;
}

}  // namespace

void require_deterministic(const Reader& reader, std::string_view operation) {
  std::map<const CustomCode*, std::vector<std::size_t>> parts;
  for (std::size_t index = 0; index < reader.size(); ++index) {
    const CustomExample example = reader.custom(index);
    if (example.code != nullptr) parts[example.code].push_back(example.index);
  }
  for (const auto& [code, indices] : parts) {
    if (!varies(*code, indices)) continue;
    fail<UsageError>(
        "{}: the data set '{}' gives different results for one index, and only one would be kept; "
        "move its augmentation into the stream's pipeline, or declare it deterministic to keep "
        "one draw of each",
        operation, code->traits().name);
  }
}

}  // namespace headrace::detail
