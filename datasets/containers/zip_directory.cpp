#include "datasets/containers/zip_directory.h"

#include <algorithm>

#include <libdeflate.h>

#include "datasets/common/files.h"
#include "datasets/containers/member_path.h"
#include "src/base/core/fail.h"
#include "src/base/core/little_endian.h"

namespace headrace::detail {
namespace {

constexpr std::string_view end_signature = "PK\5\6";
constexpr std::string_view end64_signature = "PK\6\6";
constexpr std::string_view locator_signature = "PK\6\7";
constexpr std::string_view entry_signature = "PK\1\2";
constexpr std::size_t end_bytes = 22;
constexpr std::size_t end64_bytes = 56;
constexpr std::size_t locator_bytes = 20;
constexpr std::size_t entry_bytes = 46;
constexpr std::size_t longest_field = 0xFFFF;

/// About ten million files.
constexpr std::uint64_t largest_directory = 1_GiB;

/// Stands for a number that is in the ZIP64 field.
constexpr std::uint64_t see_zip64 = 0xFFFFFFFF;

class DirectoryReader {
 public:
  DirectoryReader(const ByteSource& file, std::string_view path) : file_(file), path_(path) {}

  ZipDirectory read(const std::string& encoding) {
    find_directory();
    if (size_ > file_.size() || offset_ > file_.size() - size_) damaged("it lies past the end");
    if (size_ > largest_directory) {
      fail<DataError>("{}: a ZIP directory may have up to 1 GiB, and it has {} bytes", path_,
                      size_);
    }
    const std::string directory = read_text(file_, offset_, size_);
    std::vector<ZipEntry> entries;
    for (std::string_view rest = directory; !rest.empty();) entries.push_back(take_entry(rest));
    // Some writers let the count wrap around, in place of using ZIP64.
    if (entries.size() != count_ && entries.size() % 0x10000 != count_) {
      damaged(fmt::format("it lists {} entries, not {}", entries.size(), count_));
    }
    std::vector<std::string*> undeclared;
    for (ZipEntry& entry : entries) {
      if (!entry.is_declared) undeclared.push_back(&entry.name);
    }
    std::string found_encoding = convert_member_names(path_, undeclared, encoding);
    for (ZipEntry& entry : entries) entry.name = path_of(entry);
    set_lengths(entries);
    std::erase_if(entries, [](const ZipEntry& entry) { return entry.name.empty(); });
    return {std::move(entries), std::move(found_encoding)};
  }

 private:
  [[noreturn]] void damaged(std::string_view cause) const {
    fail<DataError>("{}: the ZIP directory is damaged: {}", path_, cause);
  }

  std::string_view part(std::string_view bytes, std::size_t at, std::size_t count) const {
    if (at + count > bytes.size()) damaged("a record is cut off");
    return bytes.substr(at, count);
  }

  template <typename T>
  T number(std::string_view bytes, std::size_t at) const {
    const std::string_view field = part(bytes, at, sizeof(T));
    return load_little_endian<T>(reinterpret_cast<const std::uint8_t*>(field.data()));
  }

  void expect_one_file(std::uint32_t last_disk) const {
    if (last_disk != 0) refuse_split_zip(path_);
  }

  void find_directory() {
    const std::size_t length = std::min(file_.size(), locator_bytes + end_bytes + longest_field);
    const std::string bytes = read_text(file_, file_.size() - length, length);
    const std::string_view tail = bytes;
    const std::size_t end = find_end(tail);
    if (end >= locator_bytes && tail.substr(end - locator_bytes).starts_with(locator_signature)) {
      return read_end64(number<std::uint64_t>(tail, end - locator_bytes + 8));
    }
    expect_one_file(number<std::uint16_t>(tail, end + 4));
    count_ = number<std::uint16_t>(tail, end + 10);
    size_ = number<std::uint32_t>(tail, end + 12);
    offset_ = number<std::uint32_t>(tail, end + 16);
    // This also keeps an archive stored inside a cut-off one from passing for it.
    if (offset_ + size_ != file_.size() - length + end) damaged("it is not where the end says");
  }

  /// The last end record whose comment fits the file.
  std::size_t find_end(std::string_view tail) const {
    for (std::size_t at = tail.size() - std::min(tail.size(), end_bytes - 1); at-- > 0;) {
      if (!tail.substr(at).starts_with(end_signature)) continue;
      if (at + end_bytes + number<std::uint16_t>(tail, at + 20) <= tail.size()) return at;
    }
    fail<DataError>("{}: the ZIP archive is cut off: there is no directory at its end", path_);
  }

  void read_end64(std::uint64_t at) {
    if (at > file_.size() || file_.size() - at < end64_bytes) damaged("it lies past the end");
    const std::string end = read_text(file_, at, end64_bytes);
    if (!end.starts_with(end64_signature)) damaged("its ZIP64 record is missing");
    expect_one_file(number<std::uint32_t>(end, 16));
    count_ = number<std::uint64_t>(end, 32);
    size_ = number<std::uint64_t>(end, 40);
    offset_ = number<std::uint64_t>(end, 48);
  }

  ZipEntry take_entry(std::string_view& rest) const {
    if (!rest.starts_with(entry_signature)) damaged("an entry has no signature");
    const std::string_view name = part(rest, entry_bytes, number<std::uint16_t>(rest, 28));
    const std::string_view extra =
        part(rest, entry_bytes + name.size(), number<std::uint16_t>(rest, 30));
    const std::size_t comment_start = entry_bytes + name.size() + extra.size();
    const std::string_view comment = part(rest, comment_start, number<std::uint16_t>(rest, 32));
    ZipEntry entry{.name = std::string(name),
                   .offset = number<std::uint32_t>(rest, 42),
                   .packed_size = number<std::uint32_t>(rest, 20),
                   .size = number<std::uint32_t>(rest, 24),
                   .crc = number<std::uint32_t>(rest, 16),
                   .name_crc = libdeflate_crc32(0, name.data(), name.size()),
                   .method = number<std::uint16_t>(rest, 10),
                   .is_encrypted = (number<std::uint16_t>(rest, 8) & 1) != 0,
                   .is_declared = (number<std::uint16_t>(rest, 8) & 0x800) != 0};
    rest.remove_prefix(comment_start + comment.size());
    apply_extra_fields(extra, entry);
    return entry;
  }

  /// The path that unpacking would give an entry; empty for a folder.
  std::string path_of(const ZipEntry& entry) const {
    std::string name = entry.name;
    // Archivers on Windows have written its separator.
    std::ranges::replace(name, '\\', '/');
    return name.ends_with('/') && entry.size == 0 ? "" : member_path(path_, name);
  }

  void apply_extra_fields(std::string_view extra, ZipEntry& entry) const {
    constexpr std::uint16_t zip64 = 0x0001;
    constexpr std::uint16_t unicode_name = 0x7075;
    while (extra.size() >= 4) {
      const auto kind = number<std::uint16_t>(extra, 0);
      const std::string_view field = extra.substr(4, number<std::uint16_t>(extra, 2));
      extra.remove_prefix(4 + field.size());
      if (kind == unicode_name && field.size() > 5 &&
          number<std::uint32_t>(field, 1) == entry.name_crc) {
        entry.name = field.substr(5);
        entry.is_declared = true;
      }
      if (kind != zip64) continue;
      std::size_t at = 0;
      for (std::uint64_t* value : {&entry.size, &entry.packed_size, &entry.offset}) {
        if (*value != see_zip64) continue;
        *value = number<std::uint64_t>(field, at);
        at += sizeof(std::uint64_t);
      }
    }
  }

  /// Only an entry's own header tells its length, so it is taken to reach the next entry. One read
  /// then gets both header and data.
  void set_lengths(std::vector<ZipEntry>& entries) const {
    constexpr std::uint64_t longest_header = zip_local_header_bytes + 2 * longest_field;
    std::ranges::sort(entries, {}, &ZipEntry::offset);
    if (!entries.empty() && entries.back().offset > offset_) damaged("an entry lies past the end");
    for (std::size_t i = 0; i < entries.size(); ++i) {
      ZipEntry& entry = entries[i];
      const std::uint64_t room =
          (i + 1 < entries.size() ? entries[i + 1].offset : offset_) - entry.offset;
      if (room < zip_local_header_bytes || entry.packed_size > room - zip_local_header_bytes) {
        damaged(fmt::format("'{}' overlaps what follows it", entry.name));
      }
      entry.length = std::min(room, longest_header + entry.packed_size);
    }
  }

  const ByteSource& file_;
  std::string_view path_;
  std::uint64_t offset_ = 0;
  std::uint64_t size_ = 0;
  std::uint64_t count_ = 0;
};

}  // namespace

void refuse_split_zip(std::string_view path) {
  fail<DataError>("{}: it is one part of a split ZIP archive; join or unpack the parts", path);
}

ZipDirectory read_zip_directory(const ByteSource& file, std::string_view path,
                                const std::string& encoding) {
  return DirectoryReader(file, path).read(encoding);
}

}  // namespace headrace::detail
