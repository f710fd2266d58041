#pragma once

#include <filesystem>
#include <string_view>

#include "headrace/datasets.h"

namespace headrace::fuzz {

/// An input that stands for a folder and a way to open it. Its first line is
/// "PATH;FORMAT;SPLIT;TARGET;TASK", and a line "--file NAME" comes before each file's contents.
struct FolderInput {
  explicit FolderInput(std::string_view input);

  std::filesystem::path path;
  /// Their storage has those files in memory, and reads nothing else.
  OpenOptions options;
};

}  // namespace headrace::fuzz
