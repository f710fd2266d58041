#include "src/base/text/encoding.h"

#include <algorithm>
#include <cerrno>
#include <cstdint>

#include <iconv.h>
#include <uchardet/uchardet.h>

#include "headrace/literals.h"
#include "src/base/core/fail.h"
#include "src/base/text/escape.h"
#include "src/base/text/unicode.h"

namespace headrace::detail {
namespace {

constexpr std::string_view encoding_remedy =
    "name it with encoding, as in --encoding UTF-8, CP1252 or CP932";

}  // namespace

std::string name_encoding(std::string_view bytes) {
  std::string sample;
  while (!bytes.empty() && sample.size() < 32_KiB) {
    const std::size_t length = std::min(bytes.find_first_of("\r\n"), bytes.size() - 1) + 1;
    if (!is_ascii(bytes.substr(0, length))) sample += bytes.substr(0, length);
    bytes.remove_prefix(length);
  }
  // uchardet 0.0.7 rejects emoji as UTF-8, and text in another encoding is hardly ever valid UTF-8.
  std::string text;
  std::string_view rest = sample;
  if (TextConverter("UTF-8", "").convert(rest, text)) return "UTF-8";
  const std::unique_ptr<uchardet, void (*)(uchardet_t)> detector(uchardet_new(), uchardet_delete);
  uchardet_handle_data(detector.get(), sample.data(), sample.size());
  uchardet_data_end(detector.get());
  return uchardet_get_charset(detector.get());
}

TextConverter::TextConverter(const std::string& encoding, std::string_view path)
    : state_(nullptr, iconv_close) {
  if (encoding.empty()) fail<DataError>("{}: its encoding is unclear; {}", path, encoding_remedy);
  iconv_t state = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(state) == -1) {
    fail<UsageError>("{}: iconv does not know the encoding '{}'; {}", path, encoding,
                     encoding_remedy);
  }
  state_.reset(state);
}

bool TextConverter::convert(std::string_view& bytes, std::string& text) {
  int code = E2BIG;
  while (code == E2BIG) {
    char* input = const_cast<char*>(bytes.data());
    std::size_t left = bytes.size();
    std::size_t room = bytes.size() + 64;
    text.resize(text.size() + room);
    char* output = text.data() + text.size() - room;
    code = iconv(state_.get(), &input, &left, &output, &room) == SIZE_MAX ? errno : 0;
    text.resize(text.size() - room);
    bytes.remove_prefix(bytes.size() - left);
  }
  return code != EILSEQ;
}

void refuse_encoding(std::string_view path, std::string_view encoding, std::string_view before) {
  before.remove_prefix(before.size() - std::min<std::size_t>(before.size(), 40));
  fail<DataError>("{}: what follows '{}' is not {}; if the file has another encoding, {}", path,
                  printable_text(before), encoding, encoding_remedy);
}

}  // namespace headrace::detail
