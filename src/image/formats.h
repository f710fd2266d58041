#pragma once

#include <string_view>

#include "src/jpeg/header.h"

namespace headrace::detail {

/// Whether a file's name ends, in any letter case, as images' names do.
bool has_image_extension(std::string_view name);

/// Reads an encoded image's header, whatever its name says. Throws `BadImage`, with the name of
/// the format where that is not supported.
JpegHeader read_image_header(Bytes file);

}  // namespace headrace::detail
