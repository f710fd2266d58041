#include <utility>

#include "headrace/transformers.h"
#include "src/base/core/elements.h"
#include "src/base/core/named.h"
#include "src/stream/selection.h"
#include "src/stream/step.h"
#include "transformers/common/options.h"

namespace headrace {
namespace detail {
namespace {

class OneHotStep final : public Step {
 public:
  static OptionTable table(int& classes, TransformerOptions& options) {
    return {Option("classes", classes).required(),
            sources_option(options.which_sources,
                           "The sources to change; left empty, `targets` or else the only label.")};
  }

  OneHotStep(int classes, const TransformerOptions& options)
      : Step("one_hot", options.which_sources), classes_(classes) {
    if (classes < 1) fail<UsageError>("one_hot: expected at least 1 class, got {}", classes);
  }

  std::vector<std::size_t> select(const Schema& schema) const override {
    std::vector<std::size_t> selected;
    if (!which_sources().empty()) {
      selected = Step::select(schema);
    } else if (const auto label = select_label(schema, name())) {
      selected.push_back(*label);
    }
    for (const std::size_t index : selected) {
      if (schema.sources[index].name == "targets" && std::ssize(schema.classes) > classes_) {
        fail<UsageError>("one_hot: the data has {} classes, not {}", schema.classes.size(),
                         classes_);
      }
    }
    return selected;
  }

  SourceSpec output(SourceSpec input) const override {
    if (is_floating(input.dtype) || input.dtype == DType::boolean) {
      fail<UsageError>("one_hot: expected class numbers, got '{}'", to_string(input));
    }
    SourceSpec result{input.name, DType::float32, with_classes(input.shape, input)};
    result.is_channels_last = result.shape.size() > 1;
    return result;
  }

  Tensor apply(Tensor input, const StepCall& call) const override {
    Tensor result(DType::float32, with_classes(input.shape(), call.source));
    float* vector = result.values<float>().data();
    visit_dtype(input.dtype(), [&]<typename T>(T) {
      if constexpr (std::is_integral_v<T>) {
        for (const T label : input.values<T>()) {
          if (std::cmp_less(label, 0) || std::cmp_greater_equal(label, classes_)) {
            fail<DataError>("one_hot: {} has {} in '{}', but the classes are 0 to {}",
                            call.example.origin(), label, call.source.name, classes_ - 1);
          }
          vector[label] = 1;
          vector += classes_;
        }
      }
    });
    return result;
  }

  Effect effect() const override { return Effect::rescales; }
  bool is_deterministic() const override { return true; }

 private:
  Shape with_classes(Shape shape, const SourceSpec& source) const {
    if (source.shape == Shape{1}) return {classes_};  // Fuel stores labels as a column.
    shape.push_back(classes_);
    return shape;
  }

  int classes_;
};

}  // namespace

Declaration declare_one_hot() {
  return declare<OneHotStep>(
      {.class_name = "OneHot",
       .group = Group::values,
       .summary = "Makes each class number a vector of zeros with a single one.",
       .details = "The vectors are float32, along a new last axis. Fuel's labels of shape (1) "
                  "become (classes). A number out of range is a `DataError`.",
       .example = "one_hot(10)"});
}

}  // namespace detail

OneHot::OneHot(int classes, const TransformerOptions& options)
    : Transformer(detail::make_operation<detail::OneHotStep>(classes, options)) {}

}  // namespace headrace
