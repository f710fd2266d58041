#include "datasets/common/files.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>

#include "datasets/common/routing.h"
#include "src/base/core/faults.h"
#include "src/base/core/strings.h"
#include "src/system/files/local_file.h"
#include "src/system/remote/location.h"

namespace headrace::detail {

namespace fs = std::filesystem;

/// A file whose start is kept once it has been read.
class ProbedFile final : public ByteSource {
 public:
  explicit ProbedFile(std::shared_ptr<const ByteSource> file) : file_(std::move(file)) {}

  const std::shared_ptr<const ByteSource>& file() const { return file_; }
  std::uint64_t size() const override { return file_->size(); }
  std::string version() const override { return file_->version(); }

  void read(std::uint64_t offset, std::span<std::byte> buffer) const override {
    const std::uint64_t end = offset + buffer.size();
    if (end > std::min<std::uint64_t>(size(), 1_MiB)) return file_->read(offset, buffer);
    const std::lock_guard lock(mutex_);
    if (end > start_.size()) {
      const std::uint64_t wanted = std::min(std::max<std::uint64_t>(end, 64_KiB), size());
      start_ += read_text(*file_, start_.size(), wanted - start_.size());
    }
    if (!buffer.empty()) std::memcpy(buffer.data(), start_.data() + offset, buffer.size());
  }

 private:
  std::shared_ptr<const ByteSource> file_;
  mutable std::mutex mutex_;
  mutable std::string start_;
};

/// Answers by path. No lock is held while one is sought, so that many can be sought at once.
template <typename Answer>
class Answers {
 public:
  std::optional<Answer> find(const fs::path& path) {
    const std::lock_guard lock(mutex_);
    const auto found = answers_.find(path.native());
    if (found == answers_.end()) return std::nullopt;
    return std::make_optional<Answer>(found->second);
  }

  template <typename Ask>
  Answer find_or(const fs::path& path, Ask ask) {
    if (std::optional<Answer> known = find(path)) return std::move(*known);
    Answer answer = ask();
    const std::lock_guard lock(mutex_);
    return answers_.try_emplace(path.native(), std::move(answer)).first->second;
  }

 private:
  std::mutex mutex_;
  std::map<std::string, Answer> answers_;
};

struct OpeningAnswers {
  Answers<std::optional<FileInfo>> descriptions;
  /// Each path ends in a slash.
  Answers<std::shared_ptr<const FolderContents>> listings;
  /// Only for the first path, since a file may hold a descriptor.
  Answers<std::shared_ptr<const ProbedFile>> files;
};

/// Carries an `Opening`'s answers in its options.
class OpeningStorage final : public RoutingStorage {
 public:
  OpeningStorage(std::shared_ptr<const Storage> located, fs::path path)
      : storage(std::move(located)), first_path(std::move(path)) {}

  std::shared_ptr<const Storage> storage;
  fs::path first_path;
  /// Null once the `Opening` has ended, though a copy of its options may live on.
  std::unique_ptr<OpeningAnswers> answers = std::make_unique<OpeningAnswers>();

 private:
  const Storage& storage_for(const fs::path& /*path*/) const override { return *storage; }
};

namespace {

const OpeningStorage* opening_of(const OpenOptions& options) {
  return dynamic_cast<const OpeningStorage*>(options.storage.get());
}

OpeningAnswers* answers_of(const OpenOptions& options) {
  const OpeningStorage* opening = opening_of(options);
  return opening != nullptr ? opening->answers.get() : nullptr;
}

std::shared_ptr<const ByteSource> open_anew(const fs::path& path, const OpenOptions& options) {
  const std::shared_ptr<const Storage> storage = storage_of(options);
  std::unique_ptr<ByteSource> opened = storage->open(path);
  prepare_for_many_readers(*opened);
  return {opened.release(), [storage](const ByteSource* file) { delete file; }};
}

/// Null for any but the first path of an `Opening`.
std::shared_ptr<const ProbedFile> probed_file(const fs::path& path, const OpenOptions& options) {
  OpeningAnswers* answers = answers_of(options);
  if (answers == nullptr || path != opening_of(options)->first_path) return nullptr;
  return answers->files.find_or(
      path, [&] { return std::make_shared<const ProbedFile>(open_anew(path, options)); });
}

bool is_missing_from_listing(const fs::path& path, const OpenOptions& options) {
  OpeningAnswers* answers = answers_of(options);
  const std::string name = path.filename();
  if (answers == nullptr || is_hidden(name)) return false;
  const auto listing = answers->listings.find(path.parent_path() / "");
  return listing && !std::ranges::binary_search((*listing)->files, name);
}

}  // namespace

Opening::Opening(const fs::path& path, const OpenOptions& options)
    : Opening(std::vector<fs::path>{path}, options) {}

Opening::Opening(std::vector<fs::path> paths, OpenOptions options)
    : paths_(std::move(paths)), options_(std::move(options)) {
  if (answers_of(options_) != nullptr) return;
  std::shared_ptr<const Storage> storage = locate_all(paths_, options_.storage);
  if (options_.disk_cache.bytes > 0) storage = with_disk_cache(storage, options_.disk_cache);
  storage_ = std::make_shared<OpeningStorage>(std::move(storage), paths_[0]);
  options_.storage = storage_;
  options_.disk_cache = {};
}

Opening::~Opening() {
  if (storage_ != nullptr) storage_->answers.reset();
}

std::shared_ptr<const Storage> storage_of(const OpenOptions& options) {
  if (const OpeningStorage* opening = opening_of(options)) return opening->storage;
  return options.storage ? options.storage : local_storage();
}

std::optional<FileInfo> describe(const fs::path& path, const OpenOptions& options) {
  const auto ask = [&]() -> std::optional<FileInfo> {
    try {
      return storage_of(options)->describe(path);
    } catch (const LastingIoError&) {
      // A bucket that may not be listed calls every missing object forbidden.
      return std::nullopt;
    }
  };
  OpeningAnswers* answers = answers_of(options);
  return answers != nullptr ? answers->descriptions.find_or(path, ask) : ask();
}

bool is_file(const fs::path& path, const OpenOptions& options) {
  const OpeningStorage* opening = opening_of(options);
  // On some file systems, the name that the user typed may differ in case from the listed one.
  const bool is_given = opening != nullptr && path == opening->first_path;
  if (!is_given && is_missing_from_listing(path, options)) return false;
  const std::optional<FileInfo> found = describe(path, options);
  return found && found->kind == FileInfo::Kind::file;
}

bool is_folder(const fs::path& path, const OpenOptions& options) {
  const std::optional<FileInfo> found = describe(path, options);
  return found && found->kind == FileInfo::Kind::folder;
}

std::shared_ptr<const FolderContents> list_folder(const fs::path& folder,
                                                  const OpenOptions& options) {
  const auto ask = [&] {
    return std::make_shared<const FolderContents>(
        list_folder(*storage_of(options), folder.empty() ? "." : folder));
  };
  OpeningAnswers* answers = answers_of(options);
  return answers != nullptr ? answers->listings.find_or(folder / "", ask) : ask();
}

std::shared_ptr<const ByteSource> open_shared(const fs::path& path, const OpenOptions& options) {
  const std::shared_ptr<const ProbedFile> probed = probed_file(path, options);
  return probed ? probed->file() : open_anew(path, options);
}

std::shared_ptr<const ByteSource> open_for_probing(const fs::path& path,
                                                   const OpenOptions& options) {
  const std::shared_ptr<const ProbedFile> probed = probed_file(path, options);
  return probed ? probed : open_anew(path, options);
}

std::string first_bytes(const fs::path& path, std::size_t count, const OpenOptions& options) {
  if (!is_file(path, options)) return {};
  const std::shared_ptr<const ByteSource> file = open_for_probing(path, options);
  return read_text(*file, 0, std::min<std::uint64_t>(count, file->size()));
}

fs::path absolute_path(const fs::path& path) {
  return is_url(path) ? path : fs::absolute(path);
}

std::string read_text(const ByteSource& file, std::uint64_t offset, std::size_t count) {
  std::string text(count, '\0');
  if (count > 0) file.read(offset, std::as_writable_bytes(std::span(text)));
  return text;
}

void expect_example_size(std::string_view place, std::uint64_t bytes) {
  if (bytes <= 1_GiB) return;
  fail<DataError>("{}: an example may have up to 1 GiB, and it has {} bytes", place, bytes);
}

bool has_extension(std::string_view name, std::string_view extension) {
  return name.size() >= extension.size() &&
         lower_case(name.substr(name.size() - extension.size())) == extension;
}

}  // namespace headrace::detail
