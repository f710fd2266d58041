#include "table_flags.h"

#include "flag_kinds.h"
#include "help.h"

namespace headrace::cli {

void add_table_flags(CLI::App& command, TableOptions& options) {
  const auto add_repeated = [&](const char* flag, const char* kind,
                                std::vector<std::string>& values, const char* help) {
    command.add_option(flag, values, help)->type_name(kind)->allow_extra_args(false);
  };
  const auto add_answer = [&](const char* flag, std::optional<bool>& answer, const char* help) {
    const auto read = [&answer, flag](const std::string& text) {
      answer = parse_choice(first_name(flag), text, {"no", "yes"}) == 1;
    };
    add(command, flag, "yes|no", read, help);
  };
  const auto read_separator = [&options](const std::string& text) {
    if (text.size() != 1 && text != "tab") {
      throw UsageError(fmt::format("--separator: expected one character or 'tab', got '{}'", text));
    }
    options.separator = text == "tab" ? '\t' : text[0];
  };
  const auto read_mark = [&options](const std::string& text) {
    options.decimal_mark = ".,"[parse_choice("--decimal-mark", text, {".", ","})];
  };
  start_group(command, "Tables (by default, these are found from the file)");
  add_answer("--header,--has-header", options.has_header, "Whether a row names the columns.");
  add(command, "--separator", "CHARACTER", read_separator,
      "What stands between cells, such as ';' or tab.");
  add(command, "--decimal-mark", ".|,", read_mark, "What starts a number's fraction.");
  add_answer("--quotes,--has-quotes", options.has_quotes, "Whether quotes enclose cells.");
  add_repeated("--text-column,--text-columns", "COLUMN", options.text_columns,
               "Read this column as text, even if it looks like numbers. It may be repeated.");
  add_repeated("--missing", "TEXT", options.missing,
               "Another mark for a missing cell. It may be repeated.");
  add_answer("--usual-missing", options.usual_missing,
             "Whether NA, ? and the like mark a missing cell.");
  add_answer("--skip-totals", options.skip_totals, "Whether to leave out a last row of totals.");
  add_answer("--day-first", options.day_first, "Whether 01/02/2024 is in February.");
  command.add_flag("--allow-unknown-words", options.allow_unknown_words,
                   "Accept a column of whose words the model knows hardly any.");
}

}  // namespace headrace::cli
