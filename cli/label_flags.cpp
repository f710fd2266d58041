#include "label_flags.h"

#include <charconv>
#include <sstream>

#include "flag_kinds.h"

namespace headrace::cli {

void add_label_flags(CLI::App& command, DataFlags& flags) {
  const auto read_classes = [&flags](const std::string& text) {
    flags.classes.clear();
    std::istringstream names(text + ',');
    for (std::string name; std::getline(names, name, ',');) {
      if (name.empty()) throw UsageError("--classes: expected names with commas between them");
      flags.classes.push_back(name);
    }
  };
  const auto read_first = [&flags](const std::string& text) {
    std::int32_t first = 0;
    const char* end = text.data() + text.size();
    const auto [rest, error] = std::from_chars(text.data(), end, first);
    if (error != std::errc() || rest != end) {
      throw UsageError(fmt::format("--first-label: expected a whole number, got '{}'", text));
    }
    flags.first_label = first;
  };
  for (CLI::Option* option :
       {add(command, "--classes", "A,B,...", read_classes, "Their names, in label order"),
        add(command, "--first-label", "N", read_first, "The bare number of the first class"),
        add_text(command, "--path-column", "COLUMN", flags.list.path_column,
                 "A list's column of images"),
        add_text(command, "--root", "FOLDER", flags.list.root, "What a list's paths start from")}) {
    option->group("Labels and lists");
  }
}

}  // namespace headrace::cli
