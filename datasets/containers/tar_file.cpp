#include "datasets/containers/tar_file.h"

#include <algorithm>
#include <charconv>
#include <optional>
#include <unordered_map>
#include <utility>

#include "datasets/common/files.h"
#include "datasets/containers/member_path.h"
#include "src/base/core/fail.h"

namespace headrace::detail {
namespace {

/// For a long name, or a pax header.
constexpr std::uint64_t largest_tar_extension = 1_MiB;

/// An archive is padded to a whole record, which is 10 KiB unless asked otherwise.
constexpr std::uint64_t longest_tar_padding = 4_MiB;

struct TarField {
  std::size_t at;
  std::size_t length;

  std::string_view bytes(std::string_view header) const { return header.substr(at, length); }
  std::string_view text(std::string_view header) const {
    return bytes(header).substr(0, bytes(header).find('\0'));
  }
};

constexpr TarField name_field{0, 100};
constexpr TarField size_field{124, 12};
constexpr TarField checksum_field{148, 8};
constexpr std::size_t type_byte = 156;
constexpr TarField link_field{157, 100};
constexpr TarField magic_field{257, 6};
constexpr TarField prefix_field{345, 155};

std::optional<std::uint64_t> whole_number(std::string_view text, int base) {
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

/// Reads a field in octal, or in GNU's binary form for what octal cannot hold.
std::optional<std::uint64_t> tar_number(std::string_view header, TarField field) {
  if (header[field.at] == '\x80') {
    std::uint64_t number = 0;
    for (const unsigned char byte : field.bytes(header).substr(1)) {
      if (number >> 56 != 0) return std::nullopt;
      number = number << 8 | byte;
    }
    return number;
  }
  std::string digits(field.text(header));
  std::erase(digits, ' ');
  return digits.empty() ? 0 : whole_number(digits, 8);
}

bool has_tar_checksum(std::string_view header) {
  std::uint64_t sum = ' ' * checksum_field.length;
  for (const unsigned char byte : header) sum += byte;
  for (const unsigned char byte : checksum_field.bytes(header)) sum -= byte;
  return tar_number(header, checksum_field) == sum;
}

class TarScanner {
 public:
  TarScanner(const ByteSource& file, std::string_view path, FunctionRef<void(TarMember&)> on_member)
      : file_(file), path_(path), on_member_(on_member) {}

  TarContents scan() {
    std::uint64_t zeros = 0;
    while (file_.size() - next_ >= tar_block_bytes) {
      const std::string header = read_text(file_, next_, tar_block_bytes);
      if (header.find_first_not_of('\0') != std::string::npos) {
        zeros = 0;
        take_member(header);
        continue;
      }
      // Reading on past an end marker takes in archives that were joined with `cat`.
      next_ += tar_block_bytes;
      zeros += tar_block_bytes;
      if (zeros > longest_tar_padding) {
        fail<DataError>("{}: it has only zeros from byte {} on, as an unfinished download has",
                        path_, next_ - zeros);
      }
    }
    if (zeros == 0) fail<DataError>("{}: the tar archive is cut off: it has no end marker", path_);
    return {std::move(members_), next_ - zeros};
  }

 private:
  /// What earlier headers say about the next member.
  struct Overrides {
    std::optional<std::string> name{};
    std::optional<std::string> link{};
    std::optional<std::uint64_t> size{};
    bool is_sparse = false;
    /// A pax header's name is UTF-8, unless the header says that it is binary.
    bool has_pax_name = false;
    bool is_binary = false;
    /// Where the first of those headers is.
    std::optional<std::uint64_t> first_header{};
  };

  [[noreturn]] void damaged(std::string_view cause) const {
    fail<DataError>("{}: the tar header at byte {} is damaged: {}", path_, header_at_, cause);
  }

  void take_member(std::string_view header) {
    header_at_ = next_;
    if (!overrides_.first_header) overrides_.first_header = header_at_;
    if (!has_tar_checksum(header)) damaged("its checksum is wrong");
    const char type = header[type_byte];
    const bool is_extension = std::string_view("LKxXg").find(type) != std::string_view::npos;
    std::optional<std::uint64_t> size = tar_number(header, size_field);
    if (!is_extension && overrides_.size) size = overrides_.size;
    if (!size) damaged("its size is no number");
    // Links, devices and folders have no contents, whatever their size says.
    if (type >= '1' && type <= '6') size = 0;

    const std::uint64_t offset = next_ + tar_block_bytes;
    if (*size > (file_.size() - offset) / tar_block_bytes * tar_block_bytes) {
      fail<DataError>("{}: the tar archive is cut off, within {}", path_, name_field.text(header));
    }
    next_ = offset + (*size + tar_block_bytes - 1) / tar_block_bytes * tar_block_bytes;
    if (!is_extension) return add_member(header, std::exchange(overrides_, {}), offset, *size);

    if (*size > largest_tar_extension) damaged("it extends a name by more than 1 MiB");
    const std::string contents = read_text(file_, offset, *size);
    if (type == 'L') overrides_.name = contents.substr(0, contents.find('\0'));
    if (type == 'K') overrides_.link = contents.substr(0, contents.find('\0'));
    if (type == 'x' || type == 'X') apply_pax(contents);
  }

  /// Each record is "LENGTH KEY=VALUE\n".
  void apply_pax(std::string_view records) {
    while (!records.empty()) {
      const std::size_t space = records.find(' ');
      const std::size_t equals = records.find('=', space);
      const std::uint64_t length = whole_number(records.substr(0, space), 10).value_or(0);
      if (equals >= length || length > records.size() || records[length - 1] != '\n') {
        damaged("a pax record is malformed");
      }
      const std::string_view key = records.substr(space + 1, equals - space - 1);
      const std::string_view value = records.substr(equals + 1, length - equals - 2);
      if (key == "path") overrides_.name = value;
      if (key == "path") overrides_.has_pax_name = true;
      if (key == "hdrcharset") overrides_.is_binary = value == "BINARY";
      if (key == "linkpath") overrides_.link = value;
      if (key == "size") overrides_.size = whole_number(value, 10);
      if (key == "size" && !overrides_.size) damaged("its size is no number");
      if (key.starts_with("GNU.sparse.")) overrides_.is_sparse = true;
      records.remove_prefix(length);
    }
  }

  void add_member(std::string_view header, const Overrides& overrides, std::uint64_t offset,
                  std::uint64_t size) {
    std::string stored(name_field.text(header));
    // GNU's format, whose magic ends in a space, keeps other things where the prefix is.
    if (magic_field.text(header) == "ustar") {
      stored = fmt::format("{}/{}", prefix_field.text(header), stored);
    }
    stored = overrides.name.value_or(stored);
    TarMember member{member_path(path_, stored), offset, size};
    if (member.name.empty() || stored.ends_with('/') || is_hidden_member(member.name)) return;

    const std::uint64_t first_header = overrides.first_header.value_or(header_at_);
    member.headers = {first_header, offset - first_header};
    member.is_declared = overrides.has_pax_name && !overrides.is_binary;
    const char type = header[type_byte];
    if (type == '1') {
      const std::string link = overrides.link.value_or(std::string(link_field.text(header)));
      const TarMember& original = find_original(member.name, member_path(path_, link));
      member.offset = original.offset;
      member.size = original.size;
      member.start = original.start;
      member.link_headers = std::exchange(member.headers, original.headers);
    } else if (type == '2') {
      fail<DataError>("{}: {} is a symbolic link; make the archive with --dereference", path_,
                      member.name);
    } else if (type == 'S' || overrides.is_sparse) {
      fail<DataError>("{}: {} is a sparse file; make the archive without --sparse", path_,
                      member.name);
    } else if (type != '0' && type != '\0' && type != '7') {
      return;
    }
    on_member_(member);
    members_.push_back(std::move(member));
  }

  /// The member that a hard link stands for. Few archives have any, so the index is made on demand.
  const TarMember& find_original(const std::string& link, const std::string& name) {
    for (; indexed_ < members_.size(); ++indexed_) by_name_[members_[indexed_].name] = indexed_;
    const auto found = by_name_.find(name);
    if (found != by_name_.end()) return members_[found->second];
    fail<DataError>("{}: {} is a link to {}, which is not in the archive", path_, link, name);
  }

  const ByteSource& file_;
  std::string_view path_;
  FunctionRef<void(TarMember&)> on_member_;
  std::uint64_t header_at_ = 0;
  std::uint64_t next_ = 0;
  Overrides overrides_;
  std::vector<TarMember> members_;
  std::unordered_map<std::string, std::size_t> by_name_;
  std::size_t indexed_ = 0;
};

}  // namespace

bool starts_as_tar(std::string_view start) {
  if (start.size() <= magic_field.at) return false;
  const std::string_view magic = start.substr(magic_field.at, 8);
  // Both forms have a NUL, so that no text with "mustard" in it passes.
  using namespace std::string_view_literals;
  if (magic.starts_with("ustar\0"sv) || magic == "ustar  \0"sv) return true;
  return start.size() >= tar_block_bytes && has_tar_checksum(start.substr(0, tar_block_bytes));
}

TarContents scan_tar(const ByteSource& file, std::string_view path,
                     FunctionRef<void(TarMember&)> on_member) {
  return TarScanner(file, path, on_member).scan();
}

std::string convert_tar_names(std::vector<TarMember>& members, std::string_view path,
                              const std::string& encoding) {
  std::vector<std::string*> names;
  for (TarMember& member : members) {
    if (!member.is_declared) names.push_back(&member.name);
  }
  return convert_member_names(path, names, encoding);
}

std::vector<TarMember> read_tar_members(const ByteSource& file, std::string_view path,
                                        const std::string& encoding, std::string* found_encoding) {
  std::vector<TarMember> members = scan_tar(file, path, [](TarMember& /*member*/) {}).members;
  const std::string found = convert_tar_names(members, path, encoding);
  if (found_encoding != nullptr) *found_encoding = found;
  return members;
}

}  // namespace headrace::detail
