#pragma once

#include <optional>

#include "src/base/core/function_ref.h"
#include "src/codecs/jpeg/coefficients.h"
#include "src/codecs/jpeg/format.h"
#include "src/system/memory/scratch.h"

namespace headrace::detail {

/// Decodes some `columns` of MCUs in one `row` to the start of `coefficients`; false on damage.
/// Rows are asked for in order.
using ReadMcus = FunctionRef<bool(int row, Range columns, const CoefficientRows& coefficients)>;

/// Makes a part of a common JPEG as planar RGB, from the MCUs under it alone. The pixels are those
/// of libjpeg-turbo's whole decode at that scale, except that at an eighth it does not interpolate
/// chroma. Nothing, if `read_mcus` fails.
std::optional<ImageView> decode_blocks(const JpegFormat& format, const JpegPart& part,
                                       ReadMcus read_mcus, Scratch& scratch);

}  // namespace headrace::detail
