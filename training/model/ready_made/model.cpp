#include "headrace/model.h"

#include <array>
#include <cmath>
#include <optional>

#include "src/base/core/access.h"
#include "src/base/core/fail.h"
#include "src/base/text/arguments.h"
#include "training/math/text_names.h"
#include "training/model/layers/text.h"
#include "training/model/ready_made/ready_made.h"

namespace headrace {
namespace detail {
namespace {

constexpr int usual_category_width = 8;

Layer wide_part(const UsualSources& sources) {
  if (!sources.has_ids()) {
    return layers::dense(layers::input(sources.features), {.bias = false, .name = "wide"});
  }
  return layers::embedding(sources.bag.empty() ? sources.categories : sources.bag,
                           {.pooling = Pooling::sum,
                            .weights = sources.bag_weights,
                            .initial_deviation = 0,
                            .name = "wide"});
}

Layer linear_output(const UsualSources& sources) {
  if (sources.features.empty()) return layers::bias(wide_part(sources), "wide");
  Layer dense = layers::dense(layers::input(sources.features));
  if (!sources.has_ids()) return dense;
  return layers::add({dense, wide_part(sources)});
}

Layer deep_input(const UsualSources& sources, int first_width, const MlpOptions& options,
                 const std::string& prefix) {
  const auto embedded = [&](const std::string& ids, int usual_width, EmbeddingOptions table) {
    table.width = options.embedding_width > 0 ? options.embedding_width : usual_width;
    // Rows start about as long as one standardised feature is large.
    table.initial_deviation = 1 / std::sqrt(table.width);
    table.name = prefix + "embedding";
    return layers::embedding(ids, table);
  };
  std::vector<Layer> parts;
  if (!sources.features.empty()) parts.push_back(layers::input(sources.features));
  if (!sources.categories.empty()) {
    parts.push_back(embedded(sources.categories, usual_category_width, {}));
  }
  if (!parts.empty()) return layers::concat(parts);
  return embedded(sources.bag, first_width,
                  {.pooling = Pooling::sum, .weights = sources.bag_weights});
}

/// Names its layers as an `nn.Sequential` under `prefix` would.
Layer deep_part(const UsualSources& sources, const std::vector<int>& widths,
                const MlpOptions& options, const std::string& prefix) {
  Layer layer = deep_input(sources, widths[0], options, prefix);
  int number = 0;
  for (const int width : widths) {
    layer = layers::dense(layer, {.width = width, .name = prefix + std::to_string(number)});
    layer = layers::relu(layer);
    if (options.dropout > 0) layer = layers::dropout(layer, options.dropout);
    number += options.dropout > 0 ? 3 : 2;
  }
  return layers::dense(layer, {.name = prefix + std::to_string(number)});
}

/// Checks the arguments too.
std::string mlp_text(std::string_view name, const std::vector<int>& widths,
                     const MlpOptions& options) {
  if (widths.empty()) fail<UsageError>("{}: it needs a hidden width; linear has none", name);
  std::vector<std::string> arguments;
  for (const int width : widths) {
    if (width < 1) fail<UsageError>("{}: a width must be at least 1, not {}", name, width);
    arguments.push_back(std::to_string(width));
  }
  if (options.embedding_width < 0) {
    fail<UsageError>("{}: embedding_width cannot be negative, got {}", name,
                     options.embedding_width);
  }
  if (!(options.dropout >= 0 && options.dropout < 1)) {
    fail<UsageError>("{}: dropout must be at least 0 and less than 1, not {}", name,
                     options.dropout);
  }
  if (options.embedding_width > 0) {
    arguments.push_back(fmt::format("embedding_width={}", options.embedding_width));
  }
  if (options.dropout > 0) arguments.push_back("dropout=" + number_text(options.dropout));
  return call_text(name, arguments);
}

template <typename Deep>
Model build_deep(Arguments& arguments) {
  std::vector<int> widths = arguments.integers("hidden_widths");
  while (widths.size() < arguments.count_leading_numbers()) {
    widths.push_back(arguments.integer("hidden_widths"));
  }
  return Deep(widths, {arguments.integer("embedding_width", 0), arguments.number("dropout", 0)});
}

constexpr auto model_builders = std::to_array<Builder<Model>>({
    {"linear", [](Arguments& /*arguments*/) -> Model { return LinearModel(); }},
    {"mlp", build_deep<Mlp>},
    {"wide_deep", build_deep<WideDeep>},
    {"mixer", read_mixer},
});

}  // namespace
}  // namespace detail

using detail::model_of;
using detail::UsualSources;

Model::Model(std::shared_ptr<const detail::ModelDescription> impl) : impl_(std::move(impl)) {}

Model::Model(const Layer& output)
    : impl_(model_of(detail::graph_text(detail::graph_of(output)),
                     [output](const Schema& /*schema*/) { return output; })) {}

LinearModel::LinearModel()
    : Model(model_of("linear", [](const Schema& schema) {
        return detail::linear_output(UsualSources(schema));
      })) {}

Mlp::Mlp(const std::vector<int>& hidden_widths, const MlpOptions& options)
    : Model(model_of(detail::mlp_text("mlp", hidden_widths, options), [=](const Schema& schema) {
        return detail::deep_part(UsualSources(schema), hidden_widths, options, "");
      })) {}

WideDeep::WideDeep(const std::vector<int>& hidden_widths, const MlpOptions& options)
    : Model(model_of(
          detail::mlp_text("wide_deep", hidden_widths, options), [=](const Schema& schema) {
            const UsualSources sources(schema);
            return layers::add({detail::wide_part(sources),
                                detail::deep_part(sources, hidden_widths, options, "deep.")});
          })) {}

Model parse_model(std::string_view text) {
  const detail::CallText source{"model", text};
  const std::vector<detail::Call> calls = detail::parse_calls(source);
  if (calls.size() > 1) return Model(detail::parse_layers(text));
  const detail::Call call = detail::with_known_names(detail::parse_call(source));
  if (call.name == "input" || call.name == "embedding") return Model(detail::parse_layers(text));
  return detail::build_call<Model>(source, call, "model", detail::model_builders);
}

std::string to_string(const Model& model) {
  return detail::Access::impl(model)->text;
}

}  // namespace headrace
