#pragma once

#include <filesystem>

#include "datasets/common/image_files.h"

namespace headrace::detail {

/// Refuses a list's image that has been replaced since this call, as its label may no longer be
/// right. At URLs it compares the versions that listing their folders gives. An image that no
/// listing has is compared with what it was when it was first read.
ImageCheck refusing_replaced_images(const std::filesystem::path& root, const Strings& paths,
                                    const OpenOptions& options);

}  // namespace headrace::detail
