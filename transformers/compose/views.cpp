#include "headrace/branches.h"
#include "src/base/core/fail.h"
#include "src/stream/example_operations.h"
#include "transformers/common/options.h"

namespace headrace {
namespace detail {
namespace {

constexpr int most_views = 256;

class ViewsOperation final : public Branching {
 public:
  static OptionTable table(std::vector<Pipeline>& pipelines, ViewsOptions& options) {
    return {Option("pipelines", pipelines).required(),
            Option("names", options.names, "What the result of each pipeline is called."),
            Option("counts", options.counts, "How many views each pipeline gives; by default one."),
            sources_option(options.which_sources, "The image, where there are several.")};
  }

  ViewsOperation(const std::vector<Pipeline>& pipelines, const ViewsOptions& options)
      : Branching("views", options.which_sources), pipelines_(pipelines), options_(options) {
    if (pipelines.empty()) fail<UsageError>("views: it needs a pipeline for each view");
    check_one_each(options.names.size(), "names");
    check_one_each(options.counts.size(), "counts");
    for (std::size_t index = 0; index < pipelines.size(); ++index) {
      const int count = options.counts.empty() ? 1 : options.counts[index];
      if (count < 1 || count > most_views - std::ssize(views_)) {
        fail<UsageError>("views: a count must be at least 1, and all together at most {}, got {}",
                         most_views, count);
      }
      for (int number = 0; number < count; ++number) {
        std::string name = options.names.empty() ? "" : options.names[index];
        if (!name.empty() && count > 1) name += '_' + std::to_string(number);
        views_.push_back({pipelines[index], name});
      }
    }
  }

  const std::vector<View>& views() const override { return views_; }

  std::shared_ptr<const Operation> for_evaluation() const override {
    std::vector<Pipeline> pipelines = pipelines_;
    for (Pipeline& pipeline : pipelines) pipeline = pipeline.for_evaluation();
    return make_operation<ViewsOperation>(pipelines, options_);
  }

 private:
  void check_one_each(std::size_t count, std::string_view option) const {
    if (count == 0 || count == pipelines_.size()) return;
    fail<UsageError>("views: there are {} pipelines, but {} {}", pipelines_.size(), count, option);
  }

  std::vector<Pipeline> pipelines_;
  ViewsOptions options_;
  std::vector<View> views_;
};

}  // namespace

Declaration declare_views() {
  return declare<ViewsOperation>(
      {.class_name = "Views",
       .group = Group::branches,
       .summary = "Replaces an image by several results, each with its own draws.",
       .details =
           "All come from one read, and from one decode of the window that holds them. They are "
           "called `features_0`, `features_1` and so on, or by the `names`. A pipeline named "
           "`local` with a count above 1 gives `local_0`, `local_1` and so on. There may be 256 "
           "views in all.\n\n"
           "Each view gets its own copy of the image's masks, boxes and points, such as `boxes_0` "
           "or `boxes_local_0`. Inside its pipeline, sources keep their own names. A transformer "
           "that follows gives all views the same draws, so put what should differ inside. "
           "Validation data gets the same views, each in its form for validation.",
       .example = "views(random_resized_crop(224, 224), random_resized_crop(96, 96), names=[large, "
                  "small], counts=[2, 8])"});
}

}  // namespace detail

Views::Views(const std::vector<Pipeline>& pipelines, const ViewsOptions& options)
    : Transformer(detail::make_operation<detail::ViewsOperation>(pipelines, options)) {}

}  // namespace headrace
