#pragma once

#include <cstdint>
#include <memory>

#include "headrace/storage.h"

namespace headrace::detail {

/// For a file of examples so short that a system call costs more than the rest of their work. Each
/// thread keeps the bytes just past its last read, so an example's sources take one read, and
/// examples in the file's order take one for many. It reads ahead only what needs no waiting.
///
/// `example_bytes` should cover most examples. If they are not short, `file` itself is returned.
std::shared_ptr<const ByteSource> joining_short_reads(std::shared_ptr<const ByteSource> file,
                                                      std::uint64_t example_bytes);

}  // namespace headrace::detail
