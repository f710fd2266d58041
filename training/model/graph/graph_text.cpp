// A graph as a chain of calls. Each reads the layer before it; `keep(label)` remembers that layer,
// for `take(label)`, `concat([labels])` and `add([labels])`.

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <set>

#include "src/base/core/access.h"
#include "src/base/core/suggest.h"
#include "training/math/whole_numbers.h"
#include "training/model/graph/graph.h"

namespace headrace::detail {
namespace {

using LayerKind = LayerSpec::Kind;

// In the order of the enumerations' values.
constexpr auto pooling_names = std::to_array<std::string_view>({"concat", "sum", "mean"});
constexpr auto activation_names =
    std::to_array<std::string_view>({"", "relu", "tanh", "sigmoid", "gelu"});

std::string label_of(std::size_t place) {
  return fmt::format("v{}", place);
}

std::vector<std::string> embedding_arguments(const LayerSpec& spec) {
  const EmbeddingOptions& options = spec.embedding;
  std::vector<std::string> arguments = {word_text(spec.source)};
  if (options.width > 0) arguments.push_back(fmt::format("width={}", options.width));
  if (options.rows > 0) arguments.push_back(fmt::format("rows={}", options.rows));
  if (options.pooling != Pooling::concat) {
    arguments.push_back(
        fmt::format("pooling={}", pooling_names[static_cast<int>(options.pooling)]));
  }
  if (!options.weights.empty()) arguments.push_back("weights=" + word_text(options.weights));
  if (!options.sparse) arguments.emplace_back("sparse=false");
  if (options.initial_deviation != 1) {
    arguments.push_back("initial_deviation=" + number_text(options.initial_deviation));
  }
  return arguments;
}

std::string layer_text(const GraphLayer& layer) {
  const LayerSpec& spec = layer.spec;
  const auto named = [&](std::string_view call, std::vector<std::string> arguments) {
    if (!spec.name.empty()) arguments.push_back("name=" + word_text(spec.name));
    return call_text(call, arguments);
  };
  std::vector<std::string> arguments;
  switch (spec.kind) {
    case LayerKind::input:
      return call_text("input", {word_text(spec.source)});
    case LayerKind::embedding:
      return named("embedding", embedding_arguments(spec));
    case LayerKind::dense:
      if (spec.dense.width > 0) arguments.push_back(std::to_string(spec.dense.width));
      if (!spec.dense.bias) arguments.emplace_back("bias=false");
      return named("dense", arguments);
    case LayerKind::bias:
      return named("bias", {});
    case LayerKind::activation:
      return std::string(activation_names[static_cast<int>(spec.activation)]);
    case LayerKind::dropout:
      return call_text("dropout", {number_text(spec.dropout_rate)});
    case LayerKind::concat:
    case LayerKind::add:
      break;
  }
  std::string list;
  for (const std::size_t input : layer.inputs) list += (list.empty() ? "" : ", ") + label_of(input);
  return fmt::format("{}([{}])", spec.kind == LayerKind::add ? "add" : "concat", list);
}

std::string one_word(Arguments& arguments, std::string_view name) {
  const std::vector<std::string> words = arguments.words(name);
  if (words.size() > 1) fail<UsageError>("'{}' must be one name, not a list", name);
  return words.empty() ? "" : words[0];
}

Layer read_embedding(Arguments& arguments) {
  const std::string ids = one_word(arguments, "ids");
  return layers::embedding(
      ids, {.width = arguments.integer("width", 0),
            .rows = static_cast<std::int64_t>(whole_number(arguments, "rows", 0)),
            .pooling = arguments.choice<Pooling>("pooling", pooling_names, Pooling::concat),
            .weights = one_word(arguments, "weights"),
            .sparse = arguments.flag("sparse", true),
            .initial_deviation = arguments.number("initial_deviation", 1),
            .name = one_word(arguments, "name")});
}

class LayerReader {
 public:
  static constexpr auto calls = std::to_array<std::string_view>(
      {"input", "embedding", "dense", "bias", "concat", "add", "relu", "tanh", "sigmoid", "gelu",
       "dropout", "keep", "take"});

  Layer read(std::string_view call, Arguments& arguments) {
    latest_ = build(call, arguments);
    return *latest_;
  }

 private:
  Layer build(std::string_view call, Arguments& arguments) {
    if (call == "input") return layers::input(one_word(arguments, "source"));
    if (call == "embedding") return read_embedding(arguments);
    if (call == "concat") return layers::concat(kept(arguments.words("labels")));
    if (call == "add") return layers::add(kept(arguments.words("labels")));
    if (call == "take") return kept({one_word(arguments, "label")})[0];
    if (call == "dense") {
      return layers::dense(*latest_, {arguments.integer("width", 0), arguments.flag("bias", true),
                                      one_word(arguments, "name")});
    }
    if (call == "bias") return layers::bias(*latest_, one_word(arguments, "name"));
    if (call == "relu") return layers::relu(*latest_);
    if (call == "tanh") return layers::tanh(*latest_);
    if (call == "sigmoid") return layers::sigmoid(*latest_);
    if (call == "gelu") return layers::gelu(*latest_);
    if (call == "dropout") return layers::dropout(*latest_, arguments.number("rate"));
    const std::string label = one_word(arguments, "label");
    if (label.empty() || !kept_.emplace(label, *latest_).second) {
      fail<UsageError>("keep: it needs a label that no other layer has");
    }
    return *latest_;
  }

  std::vector<Layer> kept(const std::vector<std::string>& labels) const {
    std::vector<Layer> found;
    for (const std::string& label : labels) {
      if (!kept_.contains(label)) fail<UsageError>("no keep({}) comes before this", label);
      found.push_back(kept_.at(label));
    }
    return found;
  }

  std::optional<Layer> latest_;
  std::map<std::string, Layer> kept_;
};

void note_leading_to(const Layer& layer, std::set<const LinkedLayer*>& seen) {
  const LinkedLayer* linked = Access::impl(layer).get();
  if (!seen.insert(linked).second) return;
  for (const Layer& input : linked->inputs) note_leading_to(input, seen);
}

}  // namespace

std::string graph_text(const Graph& graph) {
  const auto reads_labels = [&](std::size_t place) {
    const std::vector<std::size_t>& inputs = graph[place].inputs;
    return inputs.size() > 1 || (inputs.size() == 1 && inputs[0] + 1 != place);
  };
  std::set<std::size_t> labelled;
  for (std::size_t place = 0; place < graph.size(); ++place) {
    if (reads_labels(place))
      labelled.insert(graph[place].inputs.begin(), graph[place].inputs.end());
  }
  std::string text;
  for (std::size_t place = 0; place < graph.size(); ++place) {
    const GraphLayer& layer = graph[place];
    if (place > 0) text += " | ";
    if (layer.inputs.size() == 1 && reads_labels(place)) {
      text += fmt::format("take({}) | ", label_of(layer.inputs[0]));
    }
    text += layer_text(layer);
    if (labelled.contains(place)) text += fmt::format(" | keep({})", label_of(place));
  }
  return text;
}

Layer parse_layers(std::string_view text) {
  const CallText source{"model", text};
  const std::vector<Call> calls = parse_calls(source);
  LayerReader reader;
  std::vector<Layer> results;
  for (const Call& call : calls) {
    if (std::ranges::find(LayerReader::calls, call.name) == LayerReader::calls.end()) {
      fail_unknown_call(source, call, "layer", LayerReader::calls);
    }
    if (results.empty() && call.name != "input" && call.name != "embedding") {
      source.fail_at(call.place, call.name + " needs a layer before it, such as input(features)");
    }
    results.push_back(Arguments(source, call).build([&](Arguments& arguments) {
      return reader.read(call.name, arguments);
    }));
  }
  if (results.empty()) source.fail_at(0, "it needs at least one layer");
  std::set<const LinkedLayer*> used;
  note_leading_to(results.back(), used);
  for (std::size_t place = 0; place < calls.size(); ++place) {
    if (used.contains(Access::impl(results[place]).get())) continue;
    source.fail_at(calls[place].place, "this layer does not lead to the last one");
  }
  return results.back();
}

}  // namespace headrace::detail
