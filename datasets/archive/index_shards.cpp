#include <algorithm>

#include "datasets/archive/archives.h"
#include "datasets/archive/braces.h"
#include "datasets/archive/shard_listing.h"
#include "datasets/common/files.h"
#include "headrace/atomic_file.h"
#include "headrace/paths.h"
#include "headrace/shard_index.h"
#include "src/base/core/fail.h"

namespace headrace {
namespace detail {
namespace {

namespace fs = std::filesystem;

/// The shards that a path stands for, with their secrets.
std::vector<fs::path> shards_at(const fs::path& given, const Opening& opening) {
  const OpenOptions& options = opening.options();
  if (is_folder(opening.path(), options)) {
    std::vector<fs::path> shards = tars_in_folder(opening.path(), options);
    if (!shards.empty()) return shards;
    fail<DataError>("{}: there are no tar files in it or in its folders", opening.path().native());
  }
  if (is_file(opening.path(), options)) return {opening.path()};
  const std::vector<std::string> names = expand_braces(given, opening.path());
  return {names.begin(), names.end()};
}

/// How many letters at the start of the shards' paths name the folder that holds them all.
std::size_t shared_folder_length(const Shards& shards) {
  std::string_view shared = shards.path(0);
  for (std::size_t shard = 1; shard < shards.count(); ++shard) {
    shared = {shared.begin(), std::ranges::mismatch(shared, shards.path(shard)).in1};
  }
  return shared.rfind('/') + 1;
}

/// `top_length` letters of each shard's path give way to `folder`.
fs::path index_path(const std::string& shard, const fs::path& folder, std::size_t top_length) {
  std::string beside = shard + std::string(index_extension);
  if (folder.empty() && is_remote(shard)) {
    fail<UsageError>(
        "{}: an index cannot be written to a URL; write the indexes to a local folder with --out, "
        "and upload them beside the shards",
        shard);
  }
  if (folder.empty()) return beside;
  const fs::path within = fs::path(beside.substr(top_length)).relative_path();
  if (std::ranges::count(within, "..") > 0) {
    fail<UsageError>("{}: its index would lie outside {}; name the shards without '..'", shard,
                     folder.native());
  }
  return folder / within;
}

void write_index(const ShardIndex& index, const fs::path& path) {
  std::error_code error;
  create_directories(path.parent_path(), error);
  if (error) fail<IoError>("{}: cannot create: {}", path.parent_path().native(), error.message());
  AtomicFile file(path);
  file.write(0, index.serialise());
  file.commit();
}

std::vector<fs::path> write_indexes(const fs::path& given, const IndexOptions& options) {
  const OpenOptions reading{.storage = options.storage};
  const Opening top(given, reading);
  const bool is_pattern = !describe(top.path(), top.options());
  const Opening opening(shards_at(given, top), is_pattern ? reading : top.options());
  const Shards shards(opening.paths(), opening.options());
  const std::size_t top_length = is_folder(top.path(), top.options())
                                     ? (absolute_path(top.path()) / "").native().size()
                                     : shared_folder_length(shards);
  std::vector<fs::path> written;
  written.reserve(shards.count());
  for (std::size_t shard = 0; shard < shards.count(); ++shard) {
    written.push_back(index_path(shards.path(shard), options.folder, top_length));
  }
  WaitingTasks tasks(shards.count(), shards.count(), [&](std::size_t shard) {
    write_index(make_index(shards, shard, options.target), written[shard]);
  });
  for (std::size_t done = 1; done <= shards.count(); ++done) {
    tasks.wait_for_first(done);
    if (options.on_progress) options.on_progress(done, shards.count());
  }
  return written;
}

}  // namespace
}  // namespace detail

std::vector<std::filesystem::path> index_shards(const std::filesystem::path& shards,
                                                const IndexOptions& options) {
  if (is_remote(options.folder)) {
    detail::fail<UsageError>("index: {} is a URL; write to a local folder, and upload its files",
                             shown_path(options.folder));
  }
  return detail::write_indexes(shards, options);
}

}  // namespace headrace
