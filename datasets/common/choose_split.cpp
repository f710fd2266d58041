#include "datasets/common/choose_split.h"

#include <algorithm>
#include <vector>

#include "datasets/common/split_names.h"
#include "src/base/core/fail.h"
#include "src/base/core/suggest.h"

namespace headrace::detail {

std::string choose_split(const std::filesystem::path& path, const OpenOptions& options,
                         std::span<const std::string_view> available) {
  std::string split = options.split.empty() ? "train" : options.split;
  if (std::ranges::count(available, split) == 0) {
    fail<UsageError>("{}: there is no split '{}', only {}", path.native(), split,
                     list_text(available));
  }
  return split;
}

std::string choose_usual_split(const std::filesystem::path& path, const OpenOptions& options,
                               const std::set<std::string_view>& available) {
  if (options.split.empty() && available.size() == 1) return std::string(*available.begin());
  const std::string_view usual = usual_split_name(options.split);
  if (!usual.empty() && available.contains(usual)) return std::string(usual);
  return choose_split(path, options, std::vector(available.begin(), available.end()));
}

Account account_of_split(std::string format, std::string split,
                         const std::set<std::string_view>& available) {
  if (available.size() == 1 && available.contains("train")) return {std::move(format)};
  return {std::move(format), std::move(split), {available.begin(), available.end()}};
}

void expect_no_split(const std::filesystem::path& path, const OpenOptions& options) {
  if (options.split.empty() || options.split == "train") return;
  fail<UsageError>("{}: there is no split '{}', as the data is not divided", path.native(),
                   options.split);
}

}  // namespace headrace::detail
