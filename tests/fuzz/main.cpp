// fuzz --target=NAME FILE...   replays files, and prints "taken" or "refused: CAUSE" for each
// fuzz                         lists the targets
//
// scripts/fuzz links it with libFuzzer, whose arguments then follow the first.

#include <cstdlib>
#include <fstream>
#include <iostream>
#include <map>
#include <optional>
#include <sstream>

#include "src/image/bad_image.h"
#include "src/system/memory/budget.h"
#include "tests/fuzz/targets.h"

namespace headrace::fuzz {
namespace {

using Target = void (*)(std::string_view input);

std::map<std::string, Target> all_targets() {
#define HEADRACE_ENTRY(name) {#name, fuzz_##name},
  return {HEADRACE_FUZZ_TARGETS(HEADRACE_ENTRY)};
#undef HEADRACE_ENTRY
}

/// Null if the first argument names none.
Target chosen_target(int count, char** arguments) {
  for (const auto& [name, target] : all_targets()) {
    if (count > 1 && arguments[1] == "--target=" + name) return target;
  }
  return nullptr;
}

/// Why the input was refused, if it was. Any other exception ends the program.
std::optional<std::string> refusal_of(Target target, std::string_view input) {
  try {
    target(input);
  } catch (const Error& error) {
    return error.what();
  } catch (const detail::BadImage& error) {  // From the targets that call a decoder themselves.
    return error.what();
  } catch (const detail::OutOfBudget&) {
    return "it is too large to try";
  }
  return std::nullopt;
}

struct WorkFolder {
  WorkFolder() {
    if (mkdtemp(path.data()) == nullptr) throw std::runtime_error("cannot create " + path);
  }
  ~WorkFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }

  std::string path = std::filesystem::temp_directory_path() / "headrace-fuzz-XXXXXX";
};

}  // namespace

std::filesystem::path write_file(const std::filesystem::path& name, std::string_view contents) {
  static const WorkFolder folder;
  std::filesystem::path path = folder.path / name;
  std::filesystem::create_directories(path.parent_path());
  if (!(std::ofstream(path, std::ios::binary) << contents << std::flush)) {
    throw std::runtime_error("cannot write " + path.native());
  }
  return path;
}

}  // namespace headrace::fuzz

using namespace headrace::fuzz;

#ifdef HEADRACE_LIBFUZZER

static Target fuzzed = nullptr;

extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
  fuzzed = chosen_target(*count, *arguments);
  if (fuzzed != nullptr) return 0;
  for (const auto& [name, target] : all_targets()) std::cout << name << '\n';
  std::exit(*count == 1 ? 0 : 2);
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  refusal_of(fuzzed, {data, size});
  return 0;
}

#else

int main(int count, char** arguments) {  // NOLINT(bugprone-exception-escape): that is a finding.
  const Target replayed = chosen_target(count, arguments);
  if (replayed == nullptr) {
    for (const auto& [name, target] : all_targets()) std::cout << name << '\n';
    return count == 1 ? 0 : 2;
  }
  for (const char* path : std::span(arguments + 2, arguments + count)) {
    std::ifstream file(path, std::ios::binary);
    if (!file) throw std::runtime_error(std::string("cannot read ") + path);
    const auto refusal = refusal_of(replayed, (std::ostringstream() << file.rdbuf()).str());
    std::cout << path << (refusal ? ": refused: " + *refusal : ": taken") << '\n';
  }
}

#endif
