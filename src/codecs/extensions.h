#pragma once

#include <string_view>

namespace headrace::detail {

/// Whether a file's name ends, in any letter case, as images' names do.
bool has_image_extension(std::string_view name);

/// Whether a file has an extension that marks it as something else: labels, notes, a backup.
bool has_other_extension(std::string_view name);

}  // namespace headrace::detail
