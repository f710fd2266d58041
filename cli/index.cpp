#include <iostream>

#include <fmt/format.h>

#include "commands.h"
#include "headrace/printable.h"
#include "headrace/shard_index.h"
#include "progress.h"

namespace headrace::cli {
namespace {

std::vector<std::filesystem::path> index_with_bar(const IndexFlags& flags) {
  std::optional<ProgressBar> bar;
  const auto on_progress = [&](std::size_t done, std::size_t shards) {
    if (!bar) bar.emplace("index", shards);
    bar->show(done);
  };
  return index_shards(
      flags.shards,
      {.folder = flags.out.value_or(""), .target = flags.target, .on_progress = on_progress});
}

}  // namespace

void run_index(const IndexFlags& flags) {
  const std::vector<std::filesystem::path> written = index_with_bar(flags);
  std::cout << "wrote " << printable_text(written[0].native());
  if (written.size() > 1) std::cout << fmt::format(" and {} more", written.size() - 1);
  std::cout << '\n';
}

}  // namespace headrace::cli
