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
    return {Option("source", source).required(),
            Option("kind", options.kind, "What it is.").leading(),
            Option("box_format", options.box_format,
                   "What the four numbers of a box are, as they are stored."),
            Option("belongs_to", options.belongs_to,
                   "The image that it annotates, or the boxes for which it has a row each."),
            Option("is_upright", options.is_upright,
                   "Whether it was made on the image as that is shown, after its EXIF turn.")};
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
      "Declare", "Says what a stored source is. It goes at the start of the pipeline.");
}

}  // namespace detail

Declare::Declare(const std::string& source, const DeclareOptions& options)
    : Transformer(detail::make_operation<detail::DeclareOperation>(source, options)) {}

}  // namespace headrace
