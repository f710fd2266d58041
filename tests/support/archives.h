#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace headrace::testing {

/// Each file's path and contents.
using ArchivedFiles = std::vector<std::pair<std::string, std::string>>;

/// A ZIP archive in which every second file is deflated.
std::string zip_bytes(const ArchivedFiles& files);

std::string tar_bytes(const ArchivedFiles& files);

/// A .npy file of a type such as "<i2" and a shape such as "(2, 3)". Its header is not padded.
std::string npy_bytes(std::string_view type, std::string_view shape, std::string_view elements);

}  // namespace headrace::testing
