#pragma once

// A mutation breaks a file's checksums, and would be refused before any parser met it. These set
// them right again, as far as the file is whole enough to find them.

#include <string>

namespace headrace::fuzz {

std::string with_pack_checksums(std::string file);
std::string with_png_checksums(std::string file);
std::string with_index_checksum(std::string file);
std::string with_tar_checksums(std::string file);

/// Those of the members that are not compressed, unless it is ZIP64.
std::string with_zip_checksums(std::string file);

/// Throws `DataError` if it is no safetensors file.
std::string with_checkpoint_checksum(std::string file);

}  // namespace headrace::fuzz
