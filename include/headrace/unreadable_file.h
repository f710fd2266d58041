#pragma once

#include <string>

namespace headrace {

/// For a `Storage` of your own: throws the `IoError` for a file that is missing, forbidden or too
/// short, and would be on every try. `on_error` may skip its example, unlike after any other.
[[noreturn]] void throw_unreadable_file(const std::string& message);

}  // namespace headrace
