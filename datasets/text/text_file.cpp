#include "datasets/text/text_file.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include "datasets/common/files.h"
#include "datasets/text/download.h"
#include "headrace/literals.h"
#include "src/base/core/fail.h"
#include "src/base/core/strings.h"
#include "src/base/text/unicode.h"

namespace headrace::detail {
namespace {

constexpr std::size_t piece_bytes = 64_KiB;

/// Appends up to `most` bytes. Returns false at the end of the file.
bool append_bytes(Inflater& file, std::size_t most, std::string& bytes) {
  const std::size_t kept = bytes.size();
  bytes.resize(kept + most);
  bytes.resize(kept + file.read(std::as_writable_bytes(std::span(bytes).subspan(kept))));
  return bytes.size() > kept;
}

/// A tenth of random bytes are control codes. A few in a text get an error with their line.
bool has_few_controls(std::string_view text) {
  const auto is_control = [](unsigned char unit) { return unit < ' ' && std::isspace(unit) == 0; };
  return std::ranges::count_if(text, is_control) <= 2 + std::ssize(text) / 50;
}

}  // namespace

TextFile::TextFile(std::shared_ptr<const ByteSource> file, std::string path, std::string encoding)
    : file_(std::move(file), std::move(path)), encoding_(std::move(encoding)) {
  if (!encoding_.empty()) converter_.emplace(encoding_, file_.path());
}

TextFile::TextFile(const std::filesystem::path& path, const OpenOptions& options)
    : TextFile(open_for_one_pass(path, options), path, options.encoding) {}

bool TextFile::read(std::string& text) {
  const bool has_more = append_bytes(file_, piece_bytes, bytes_);
  if (!converter_ && !is_ascii(bytes_)) {
    append_bytes(file_, 1_MiB - piece_bytes, bytes_);
    // The sample must not end within a character.
    const std::size_t gap = bytes_.find_last_of("\r\n\t ,;");
    encoding_ = name_encoding(bytes_.size() == 1_MiB ? bytes_.substr(0, gap) : bytes_);
    converter_.emplace(encoding_, path());
  }
  const std::size_t start = text.size();
  std::string_view rest = bytes_;
  if (!converter_) {
    text += std::exchange(rest, {});
  } else if (!converter_->convert(rest, text) || (!has_more && !rest.empty())) {
    refuse_encoding(path(), encoding_, text);
  }
  bytes_.erase(0, bytes_.size() - rest.size());
  constexpr std::string_view mark = "\uFEFF";
  if (!std::exchange(has_begun_, true) && std::string_view(text).substr(start).starts_with(mark)) {
    text.erase(start, mark.size());
  }
  return has_more;
}

std::string read_short_text(const std::filesystem::path& path, const OpenOptions& options) {
  TextFile file(path, options);
  std::string text;
  while (file.read(text)) {
    if (text.size() > 16_MiB)
      fail<DataError>("{}: such a file may have up to 16 MiB", path.native());
  }
  return text;
}

std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(line.size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1));
    lines.push_back(without_spaces(line));
  }
  return lines;
}

bool is_text_file(const std::filesystem::path& path, const OpenOptions& options) {
  using namespace std::string_view_literals;
  if (!is_file(path, options)) return false;
  Inflater file(open_for_probing(path, options), path);
  std::string start;
  append_bytes(file, piece_bytes, start);
  for (const std::string_view mark : {"\xFF\xFE"sv, "\xFE\xFF"sv, "\0\0\xFE\xFF"sv}) {
    if (start.starts_with(mark)) return true;
  }
  if (has_few_controls(start)) return true;
  if (options.encoding.empty()) return false;
  std::string_view bytes = start;
  std::string text;
  return TextConverter(options.encoding, file.path()).convert(bytes, text) &&
         has_few_controls(text);
}

}  // namespace headrace::detail
