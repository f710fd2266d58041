#include "tests/support/files.h"

#include <cstdlib>
#include <fstream>
#include <stdexcept>

namespace headrace::testing {

namespace fs = std::filesystem;

TempFolder::TempFolder() {
  std::string pattern = fs::temp_directory_path() / "headrace-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot create " + pattern);
  path_ = pattern;
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

fs::path TempFolder::write(const fs::path& name, std::span<const std::uint8_t> bytes) const {
  return write(name, std::string_view(reinterpret_cast<const char*>(bytes.data()), bytes.size()));
}

fs::path TempFolder::write(const fs::path& name, std::string_view text) const {
  fs::path path = path_ / name;
  fs::create_directories(path.parent_path());
  if (!(std::ofstream(path, std::ios::binary) << text << std::flush)) {
    throw std::runtime_error("cannot write " + path.native());
  }
  return path;
}

std::vector<std::uint8_t> read_file(const fs::path& path) {
  std::vector<std::uint8_t> bytes(fs::file_size(path));
  std::ifstream(path, std::ios::binary)
      .read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes));
  return bytes;
}

fs::path real_data() {
  const char* folder = secure_getenv("HEADRACE_TEST_DATA");
  return folder != nullptr ? folder : "";
}

}  // namespace headrace::testing
