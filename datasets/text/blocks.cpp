#include "datasets/text/blocks.h"

#include <algorithm>
#include <exception>
#include <vector>

#include "datasets/text/download.h"
#include "datasets/text/rows.h"
#include "datasets/text/text_file.h"
#include "headrace/literals.h"
#include "src/system/machine/cores.h"
#include "src/system/threads/arena.h"
#include "src/system/threads/cancellation.h"

namespace headrace::detail {
namespace {

constexpr std::size_t block_bytes = 128_KiB;

/// One thread reads and cuts for all of them, and could not feed more.
constexpr std::size_t most_parsing_threads = 16;

bool is_line_end(char unit) {
  return unit == '\n' || unit == '\r';
}

/// As `parse_row` has it, a quote counts only at the start of a cell.
bool opens_cell(std::string_view text, std::size_t quote, char separator) {
  while (quote > 0) {
    const char before = text[--quote];
    if (before == separator || is_line_end(before)) return true;
    if (before != ' ' && before != '\t') return false;
  }
  return true;
}

/// Just past the closing quote, or the end of the text.
std::size_t past_quoted(std::string_view text, std::size_t quote) {
  while (true) {
    quote = text.find('"', quote + 1);
    if (quote == std::string_view::npos) return text.size();
    ++quote;
    if (quote == text.size() || text[quote] != '"') return quote;
  }
}

/// How much of a text is whole rows, when more may follow.
std::size_t whole_rows_length(std::string_view text, std::optional<char> separator) {
  if (text.ends_with('\r')) text.remove_suffix(1);  // It may be half of a CRLF.
  std::size_t length = 0;
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t quote =
        separator ? std::min(text.find('"', start), text.size()) : text.size();
    std::size_t end = quote;
    while (end > start && !is_line_end(text[end - 1])) --end;
    if (end > start) length = end;
    if (quote == text.size()) break;
    start = opens_cell(text, quote, *separator) ? past_quoted(text, quote) : quote + 1;
  }
  return length;
}

struct BlockRound {
  std::vector<TextBlock> blocks;
  /// What ended the reading after those blocks.
  std::exception_ptr error;
};

class BlockCutter {
 public:
  BlockCutter(TextFile& file, std::optional<char> separator) : file_(file), separator_(separator) {}

  BlockRound cut(std::size_t most) {
    BlockRound round;
    try {
      while (round.blocks.size() < most && !(has_ended_ && rest_.empty())) {
        round.blocks.push_back(next());
      }
    } catch (...) {
      round.error = std::current_exception();
    }
    return round;
  }

 private:
  TextBlock next() {
    TextBlock block{std::move(rest_), next_line_};
    std::size_t length = 0;
    for (std::size_t wanted = block_bytes; length == 0; wanted = 2 * block.text.size()) {
      if (block.text.size() > longest_row) fail_at_line(file_.path(), next_line_, row_too_long);
      while (!has_ended_ && block.text.size() < wanted) has_ended_ = !file_.read(block.text);
      length = has_ended_ ? block.text.size() : whole_rows_length(block.text, separator_);
      if (has_ended_) break;
    }
    rest_ = block.text.substr(length);
    block.text.resize(length);
    next_line_ += count_line_ends(block.text);
    return block;
  }

  TextFile& file_;
  std::optional<char> separator_;
  std::string rest_;
  std::size_t next_line_ = 1;
  bool has_ended_ = false;
};

}  // namespace

BlockParser::BlockParser(const std::filesystem::path& path, const OpenOptions& options,
                         std::optional<char> separator, std::size_t workers)
    : file_(open_for_several_passes(path, options)),
      path_(path),
      encoding_(options.encoding),
      separator_(separator),
      workers_(std::min(workers == 0 ? available_cores() : workers, most_parsing_threads)),
      slots_(4 * workers_) {}

std::string BlockParser::run(FunctionRef<void(std::size_t, const TextBlock&)> parse,
                             FunctionRef<void(std::size_t)> gather) const {
  Arena arena(workers_ - 1, Arena::Priority::normal);
  TextFile file(file_, path_, encoding_);
  BlockCutter cutter(file, separator_);
  BlockRound round = cutter.cut(slots_);
  while (!round.blocks.empty() || round.error) {
    check_for_cancellation();
    BlockRound next;
    std::vector<std::exception_ptr> errors(round.blocks.size());
    // The first task reads the next round's blocks meanwhile.
    arena.parallel_for(round.blocks.size() + 1, [&](std::size_t task) {
      if (task == 0) {
        if (!round.error) next = cutter.cut(slots_);
        return;
      }
      try {
        parse(task - 1, round.blocks[task - 1]);
      } catch (...) {
        errors[task - 1] = std::current_exception();
      }
    });
    for (std::size_t slot = 0; slot < errors.size(); ++slot) {
      if (errors[slot]) std::rethrow_exception(errors[slot]);
      gather(slot);
    }
    if (round.error) std::rethrow_exception(round.error);
    round = std::move(next);
  }
  return file.encoding();
}

}  // namespace headrace::detail
