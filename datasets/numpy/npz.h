#pragma once

#include <optional>

#include "headrace/datasets.h"

namespace headrace::detail {

class ZipFile;

/// The arrays in an archive, as `numpy.savez` writes them. Nothing if it has none.
std::optional<Dataset> try_open_npz(const ZipFile& zip, const OpenOptions& options);

}  // namespace headrace::detail
