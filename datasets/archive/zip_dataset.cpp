#include <algorithm>

#include "datasets/archive/archives.h"
#include "datasets/archive/members.h"
#include "datasets/common/files.h"
#include "datasets/containers/member_path.h"
#include "datasets/containers/zip_file.h"
#include "datasets/numpy/npz.h"
#include "headrace/datasets.h"
#include "src/base/core/fail.h"
#include "src/codecs/extensions.h"
#include "src/codecs/formats.h"
#include "src/system/threads/waiting_tasks.h"

namespace headrace::detail {
namespace {

class ZippedImages final : public Column {
 public:
  ZippedImages(std::shared_ptr<const ZipFile> zip, std::span<const std::size_t> members)
      : Column(image_spec("features")), zip_(std::move(zip)) {
    for (const std::size_t member : members) {
      zip_->expect_readable(*entries_.emplace_back(&zip_->entries()[member]));
    }
  }

  Record fetch(std::size_t index, const Fetch& fetch) const override {
    const ZipEntry& entry = *entries_[index];
    check_image_file_size(std::max(entry.size, entry.packed_size));
    const std::optional<Bytes> bytes = fetch.read(zip_->extent(entry));
    if (!bytes) return Pending{};
    const std::size_t room = entry.method == ZipEntry::deflated ? entry.size : 0;
    return EncodedImage{zip_->unpack(entry, *bytes, fetch.scratch().allocate<std::uint8_t>(room))};
  }

  std::optional<Extent> extent(std::size_t index) const override {
    return zip_->extent(*entries_[index]);
  }

 private:
  std::shared_ptr<const ZipFile> zip_;
  std::vector<const ZipEntry*> entries_;
};

class ZippedFolder final : public ArchivedFolder {
 public:
  explicit ZippedFolder(std::shared_ptr<const ZipFile> zip) : zip_(std::move(zip)) {
    archives = {zip_->path()};
    for (const ZipEntry& entry : zip_->entries()) members.push_back({entry.name});
  }

  std::optional<std::string> read_start(std::size_t member, std::size_t count) const override {
    return zip_->read_start(zip_->entries()[member], count);
  }

  std::shared_ptr<const Column> images(std::span<const std::size_t> chosen) const override {
    return std::make_shared<ZippedImages>(zip_, chosen);
  }

 private:
  std::shared_ptr<const ZipFile> zip_;
};

/// A file whose name is damaged in the directory could be passed over without a word. Each check
/// is a seek, so an archive with an annotation for every image has only its first ones checked.
void check_names_passed_over(const ZipFile& zip) {
  constexpr std::size_t most_checks = 256;
  std::vector<const ZipEntry*> checked;
  for (const ZipEntry& entry : zip.entries()) {
    if (has_image_extension(entry.name) && !is_hidden_member(entry.name)) continue;
    if (entry.name.starts_with("__MACOSX/")) continue;
    checked.push_back(&entry);
    if (checked.size() == most_checks) break;
  }
  run_waiting_tasks(checked.size(), [&](std::size_t index) { zip.find_data(*checked[index]); });
}

}  // namespace

Dataset open_zip(const std::filesystem::path& path, const OpenOptions& options, Account account) {
  const auto zip = std::make_shared<const ZipFile>(path, options);
  check_names_passed_over(*zip);
  const bool has_images = std::ranges::any_of(zip->entries(), has_image_extension, &ZipEntry::name);
  if (options.format == "npy" || !has_images) {
    if (std::optional<Dataset> arrays = try_open_npz(*zip, options)) return std::move(*arrays);
  }
  if (options.format == "npy") fail<DataError>("{}: it holds no .npy files", path.native());
  account.format = "zip";
  account.encoding = zip->encoding();
  return open_archived_folder(ZippedFolder(zip), path, options, std::move(account));
}

std::optional<Dataset> try_open_zip(const std::filesystem::path& path, const OpenOptions& options) {
  const std::string start = first_bytes(path, 4, options);
  if (start == "PK\3\4" || start == "PK\5\6") return open_zip(path, options);
  // Of the parts of a split archive, only the first has a signature.
  const auto first_part = std::filesystem::path(path).replace_extension(".z01");
  if (!has_extension(path.native(), ".zip") && path != first_part) return std::nullopt;
  if (start.empty() || first_bytes(first_part, 4, options) != "PK\7\10") return std::nullopt;
  refuse_split_zip(path.native());
}

}  // namespace headrace::detail
