// The targets for data that is several files, whose names are parsed too. They differ in their
// seeds alone, so that each format has a corpus of its own.

#include "tests/fuzz/folders.h"

#include <array>

#include "tests/fuzz/targets.h"
#include "tests/support/memory_storage.h"

namespace headrace::fuzz {
namespace {

TableTask task_named(std::string_view name) {
  constexpr std::array<std::string_view, 5> names = {"", "classes", "regression", "none", "tags"};
  const auto* found = std::ranges::find(names, name);
  if (found == names.end()) throw UsageError("there is no such task");
  return static_cast<TableTask>(found - names.begin());
}

}  // namespace

FolderInput::FolderInput(std::string_view input) {
  constexpr std::string_view next_file = "\n--file ";
  const std::string root = "/in-memory/data/";
  std::string_view choices = take_until(input, next_file);
  path = root + std::string(take_until(choices, ";"));
  options.format = take_until(choices, ";");
  options.split = take_until(choices, ";");
  options.table.target = take_until(choices, ";");
  options.table.task = task_named(choices);
  options.table.workers = 1;

  const auto storage = std::make_shared<testing::MemoryStorage>();
  while (!input.empty()) {
    std::string_view file = take_until(input, next_file);
    const std::filesystem::path name = take_until(file, "\n");
    // No storage lists an entry without a name.
    const bool is_plain =
        name.is_relative() && name.has_filename() && name.native().find("//") == std::string::npos;
    // This one takes a question mark for a query, so such a folder would hold itself without end.
    const bool has_query = name.native().find('?') != std::string::npos;
    if (is_plain && !has_query) storage->put(root + name.native(), std::string(file));
  }
  options.storage = storage;
}

void fuzz_folder(std::string_view input) {
  const FolderInput folder(input);
  use(open(folder.path, folder.options), input);
}

void fuzz_coco(std::string_view input) {
  fuzz_folder(input);
}

void fuzz_voc(std::string_view input) {
  fuzz_folder(input);
}

void fuzz_yolo(std::string_view input) {
  fuzz_folder(input);
}

}  // namespace headrace::fuzz
