#include "datasets/formats.h"

#include <algorithm>
#include <array>

#include "src/core/fail.h"
#include "src/text/suggest.h"

namespace headrace {

using detail::fail;

std::string detail::choose_split(const std::filesystem::path& path, const OpenOptions& options,
                                 std::span<const std::string_view> available) {
  std::string split = options.split.empty() ? "train" : options.split;
  if (std::ranges::count(available, split) == 0) {
    fail<UsageError>("{}: there is no split '{}', only {}", path.native(), split,
                     list_text(available));
  }
  return split;
}

void detail::expect_no_split(const std::filesystem::path& path, const OpenOptions& options) {
  if (options.split.empty() || options.split == "train") return;
  fail<UsageError>("{}: there is no split '{}', as the data is not divided", path.native(),
                   options.split);
}

Dataset open(const std::filesystem::path& path, const OpenOptions& options) {
#define HEADRACE_OPENER(name) detail::try_open_##name,
  static constexpr std::array openers = {HEADRACE_FORMATS(HEADRACE_OPENER)};
#undef HEADRACE_OPENER

  std::error_code error;
  if (!exists(std::filesystem::status(path, error))) {
    fail<IoError>("{}: cannot open: {}", path.native(), error.message());
  }
  for (const auto try_open : openers) {
    if (std::optional<Dataset> dataset = try_open(path, options)) return std::move(*dataset);
  }
  fail<DataError>(
      "{}: it is no supported data set; expected a folder of images, a pack, IDX files or Fuel's "
      "HDF5",
      path.native());
}

}  // namespace headrace
