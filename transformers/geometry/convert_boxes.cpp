#include <algorithm>

#include "headrace/transformers.h"
#include "src/base/core/fail.h"
#include "src/stream/example_operations.h"
#include "transformers/common/options.h"

namespace headrace {
namespace detail {
namespace {

class ConvertBoxesOperation final : public BoxConversion {
 public:
  static OptionTable table(BoxFormat& format, TransformerOptions& options) {
    return {Option("box_format", format, "What the four numbers of a box are to be.").required(),
            sources_option(options.which_sources, "The boxes to convert; left empty, all.")};
  }

  ConvertBoxesOperation(BoxFormat format, const TransformerOptions& options)
      : BoxConversion("convert_boxes", options.which_sources), format_(format) {}

  std::vector<std::size_t> select(const Schema& schema) const override {
    std::vector<std::size_t> selected = named_or_all(schema);
    const std::size_t others = std::erase_if(selected, [&](std::size_t source) {
      return schema.sources[source].kind != SourceKind::boxes;
    });
    if (which_sources().empty() ? !selected.empty() : others == 0) return selected;
    fail<UsageError>(
        "convert_boxes: it takes only boxes; say which sources are with declare(SOURCE, boxes)");
  }

  BoxFormat format() const override { return format_; }

 private:
  BoxFormat format_;
};

}  // namespace

Declaration declare_convert_boxes() {
  return declare<ConvertBoxesOperation>(
      {.class_name = "ConvertBoxes",
       .group = Group::sources,
       .summary = "Writes boxes in another format.",
       .details =
           "A stream gives boxes as left, top, right and bottom in pixels, which is `xyxy`. Put "
           "this after the last geometric transformer if your model wants another format.\n\n"
           "- `xywh` is left, top, width and height, as in COCO.\n"
           "- `cxcywh` is the centre, width and height.\n"
           "- `yxyx` is top, left, bottom and right.\n"
           "- With `relative_` in front, each is in fractions of the image's width and height. "
           "YOLO's format is `relative_cxcywh`.",
       .example = "resize(640, 640) | convert_boxes(relative_cxcywh)"});
}

}  // namespace detail

ConvertBoxes::ConvertBoxes(BoxFormat box_format, const TransformerOptions& options)
    : Transformer(detail::make_operation<detail::ConvertBoxesOperation>(box_format, options)) {}

}  // namespace headrace
