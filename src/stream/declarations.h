#pragma once

#include <string_view>

#include "headrace/declare.h"
#include "src/codecs/common/pixel_form.h"
#include "src/stream/reader.h"

namespace headrace::detail {

/// Whether an image file can be decoded to a source's type and channels.
bool may_be_decoded(const SourceSpec& spec);

/// How a source's image files are decoded, unless the pipeline asks for something else. The spec's
/// kind, type and channels say it.
PixelForm usual_form(const SourceSpec& spec);

/// Changes what a source of `schema`, which describes the reader's sources, is said to be. Throws
/// `UsageError`.
void declare_source(Schema& schema, std::string_view source, const DeclareOptions& options,
                    const Reader& reader);

/// For a reader that gives all image files as RGB: looks at the first file of each source. A mask
/// gets that file's type and channels. A picture of one channel whose name tells nothing may be a
/// mask too, so its kind becomes `unknown`.
Dataset with_kinds_of_files(const Dataset& dataset);

/// The data set's examples, with every source of the kind `other`, so that a stream leaves boxes
/// and masks as they are stored.
Dataset as_stored(const Dataset& dataset);

}  // namespace headrace::detail
