#pragma once

// Saying what stored sources are, and how their image files are to be decoded.

#include <optional>
#include <string>
#include <vector>

#include "headrace/dataset.h"
#include "headrace/pipeline.h"
#include "headrace/schema.h"

namespace headrace {

/// `SourceSpec` explains each member. What is left unset stays as it was.
struct DeclareOptions {
  std::optional<SourceKind> kind{};
  std::optional<BoxFormat> box_format{};
  std::string belongs_to{};
  std::optional<bool> is_upright{};
};

/// The same examples, with one source described anew; a pack of them keeps that. Image files that
/// become masks or depth maps get the type and the channels that the first of them has.
Dataset declare(const Dataset& dataset, const std::string& source, const DeclareOptions& options);

/// Says what a stored source is, for one stream. Only `Declare` and `Decode` may come before it.
class Declare : public Transformer {
 public:
  Declare(const std::string& source, const DeclareOptions& options);
};

/// What is left unset stays as the source's spec has it.
struct DecodeOptions {
  /// 1 for grey, 3 for RGB or 4 for RGBA.
  std::optional<int> channels{};
  /// For an image, uint8 or uint16.
  std::optional<DType> dtype{};
  /// What shows through where an image is transparent: a grey, or red, green and blue, to 255.
  std::optional<std::vector<double>> background{};
  /// Left empty, the images.
  std::vector<std::string> which_sources{};
};

/// Says what image files are decoded to. Only `Declare` and `Decode` may come before it.
class Decode : public Transformer {
 public:
  explicit Decode(const DecodeOptions& options);
};

}  // namespace headrace
