#include "label_flags.h"

#include <charconv>
#include <sstream>

#include "flag_kinds.h"
#include "help.h"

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
  start_group(command, "Labels, and lists of images");
  add_text(command, "--target", "NAME", flags.table.target,
           "The column, array or field to predict. Default for a table: label, or else the last.");
  add_choice(command, "--task", flags.table.task, {"auto", "classes", "regression", "none", "tags"},
             "What the target holds.");
  add(command, "--classes", "A,B,...", read_classes, "The names of the classes, in label order.");
  add(command, "--first-label", "N", read_first,
      "For labels that are bare numbers: the number that stands for the first class.");
  add_text(command, "--path-column", "COLUMN", flags.list.path_column,
           "The column of a list that names the images.");
  add_text(command, "--root", "DIR", flags.list.root, "The folder that a list's paths start from.");
}

}  // namespace headrace::cli
