#pragma once

#include "src/codecs/jpeg/header.h"
#include "src/system/memory/scratch.h"

namespace headrace::detail {

/// The Huffman tables of the JPEG standard's Annex K, for luma and for both chroma components.
const std::array<HuffmanSpecification, 3>& standard_huffman_tables();

/// Rewrites a JPEG without loss as one baseline scan, with the standard tables and no restarts.
/// Empty if that would change its pixels. Throws `BadImage`, also for damage anywhere in it.
Bytes transcode_to_baseline(Bytes file, Scratch& scratch);

/// Encodes an RGB image as such a JPEG, with loss; `quality` is libjpeg's, from 1 to 100.
Bytes encode_baseline(const ImageView& image, int quality, Scratch& scratch);

}  // namespace headrace::detail
