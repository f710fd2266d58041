#include "headrace/declare.h"

#include "src/stream/declarations.h"
#include "src/stream/example_operations.h"
#include "transformers/common/options.h"

namespace headrace {
namespace detail {
namespace {

class DeclareOperation final : public InputChange {
 public:
  static OptionTable table(std::string& source, DeclareOptions& options) {
    return {
        Option("source", source).required(),
        Option("kind", options.kind, "What the source is.").leading(),
        Option("box_format", options.box_format,
               "What the four numbers of a box are, as they are stored."),
        Option("belongs_to", options.belongs_to,
               "The image that the source annotates, or the boxes for which it has a row each."),
        Option("is_upright", options.is_upright,
               "Whether the source was drawn on the image as that is shown, after its EXIF turn.")};
  }

  DeclareOperation(std::string source, DeclareOptions options)
      : InputChange("declare", {}), source_(std::move(source)), options_(std::move(options)) {}

  void declare(const Reader& reader, Schema& schema,
               std::vector<std::optional<PixelForm>>& /*forms*/) const override {
    if (find_source(schema, source_) != nullptr) declare_source(schema, source_, options_, reader);
  }

 private:
  std::string source_;
  DeclareOptions options_;
};

}  // namespace

Declaration declare_declare() {
  return declare<DeclareOperation>(
      {.class_name = "Declare",
       .group = Group::sources,
       .summary = "Says what a stored source is, such as a mask or boxes.",
       .details =
           "Put it at the start of the pipeline, where a source's name does not tell its kind or "
           "tells it wrongly. Declare boxes before you declare what belongs to them.\n\n"
           "For a source that is not declared, the last of these words in its name decides. A "
           "picture is an array of (channel, height, width) or (height, width).\n\n"
           "- mask, masks, seg, segmentation or trimap makes it a mask.\n"
           "- depth or disparity makes a picture a depth map.\n"
           "- box or boxes makes (count, 4) or (4) boxes.\n"
           "- points, keypoints or landmarks makes it points, if the last axis has 2 numbers.\n"
           "- label, labels, target, targets, class, classes, cls or y makes it a label. A picture "
           "of whole numbers in one channel, with no side of 1, is a mask instead.\n"
           "- text, txt, caption, captions or json makes a vector of bytes text.\n"
           "- Failing those, features, image, images, img, pixels or x makes a picture an image.\n"
           "- With none of them, a picture of uint8, uint16 or floats is an image if it has three "
           "channels or is the only picture.\n\n"
           "Any other picture is of unknown kind, and the rest is of the kind `other`. `bbox` and "
           "`bboxes` are unknown too, since COCO's are a corner and a size and other people's are "
           "two corners. So is a grey or palette file beside a photograph in a shard, a flat "
           "vector of landmarks, and labels that could be a mask or a row for each box. A "
           "transformer that meets an unknown source stops with an error, unless it has "
           "`which_sources`.\n\n"
           "An annotation belongs to its image. A source belongs to the boxes if its first axis is "
           "like theirs and it is a label, a mask or points of three axes, or of no particular "
           "kind and varying in length. Among several images or boxes the name decides: "
           "`left_mask` goes with `left` or `left_image`, and `car_labels` with `car_boxes`. Where "
           "it does not, a mask or a depth map follows the first image, and anything else is an "
           "error that asks for `belongs_to`.\n\n"
           "A photograph is turned upright by its EXIF orientation, and `is_upright` says on which "
           "pixels an annotation was drawn. It holds for the image's other annotations too, unless "
           "they have their own. Without it:\n\n"
           "- Boxes and points are on the stored pixels, and so is a mask or a depth map beside "
           "them. One that fits only the upright picture is a bad example.\n"
           "- A mask or a depth map alone goes by its shape. Where that fits either way, as after "
           "a half turn, it is a bad example.\n"
           "- An image file with an orientation of its own goes by that.",
       .example = "declare(gt, mask) | declare(bbox, boxes, box_format=xywh)"});
}

}  // namespace detail

Declare::Declare(const std::string& source, const DeclareOptions& options)
    : Transformer(detail::make_operation<detail::DeclareOperation>(source, options)) {}

}  // namespace headrace
