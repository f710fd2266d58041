#pragma once

#include <string_view>

#include "src/base/core/bytes.h"

namespace headrace::detail {

/// What becomes of a JPEG whose compressed data is damaged. Accepted, it has the wrong pixels that
/// libjpeg gives it.
enum class Damage { refused, accepted };

/// Throws `BadImage`, with the cause and the way to accept it.
[[noreturn]] void fail_as_damaged(std::string_view cause);

/// Whether the last `extra` bytes of some compressed data, which no block used, are mere padding.
/// Zeros are valid codes too, so they are not if the `checked` bytes before them are zeros as well:
/// the end of the data was then wiped.
bool is_padding(Bytes data, std::size_t extra, std::size_t checked);

}  // namespace headrace::detail
