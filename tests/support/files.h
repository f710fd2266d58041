#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string_view>
#include <vector>

#include <gtest/gtest.h>

namespace headrace::testing {

/// A new folder that is removed, with all in it, when this is destroyed.
class TempFolder {
 public:
  TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder();

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }

  /// Writes a file, with the folders above it, and returns its path.
  std::filesystem::path write(const std::filesystem::path& name,
                              std::span<const std::uint8_t> bytes) const;
  std::filesystem::path write(const std::filesystem::path& name, std::string_view text) const;

 private:
  std::filesystem::path path_;
};

std::vector<std::uint8_t> read_file(const std::filesystem::path& path);

/// The folder of real data that HEADRACE_TEST_DATA names; empty if there is none.
std::filesystem::path real_data();

}  // namespace headrace::testing

#define SKIP_WITHOUT_REAL_DATA() \
  if (::headrace::testing::real_data().empty()) GTEST_SKIP() << "HEADRACE_TEST_DATA is not set"
