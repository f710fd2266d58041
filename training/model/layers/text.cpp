// A graph as a chain of calls. Each reads the layer before it; `keep(label)` remembers that layer,
// for `take(label)`, `concat([labels])` and `add([labels])`.

#include "training/model/layers/text.h"

#include <array>
#include <set>

#include "src/base/core/access.h"
#include "training/math/text_names.h"
#include "training/model/graph/graph.h"

namespace headrace::detail {
namespace {

template <Layer (*make)(const Layer&)>
Layer read_without_arguments(const LayerCall& call) {
  return make(*call.before);
}

Layer read_keep(const LayerCall& call) {
  const std::string label = call.word("label");
  if (label.empty() || !call.labels.emplace(label, *call.before).second) {
    fail<UsageError>("keep: it needs a label that no other layer has");
  }
  return *call.before;
}

Layer read_take(const LayerCall& call) {
  return call.kept({call.word("label")})[0];
}

struct LayerReader {
  std::string_view name;
  Layer (*read)(const LayerCall& call);
};

constexpr auto layer_readers = std::to_array<LayerReader>({
    {"input", read_input},
    {"embedding", read_embedding},
    {"patches", read_patches},
    {"dense", read_dense},
    {"bias", read_bias},
    {"layer_norm", read_layer_norm},
    {"batch_norm", read_batch_norm},
    {"mean_pool", read_without_arguments<layers::mean_pool>},
    {"flatten", read_without_arguments<layers::flatten>},
    {"concat", read_concat},
    {"add", read_add},
    {"relu", read_without_arguments<layers::relu>},
    {"tanh", read_without_arguments<layers::tanh>},
    {"sigmoid", read_without_arguments<layers::sigmoid>},
    {"gelu", read_without_arguments<layers::gelu>},
    {"dropout", read_dropout},
    {"keep", read_keep},
    {"take", read_take},
});

const LayerReader& reader_of(const CallText& text, const Call& call) {
  std::vector<std::string_view> known;
  for (const LayerReader& reader : layer_readers) {
    if (reader.name == call.name) return reader;
    known.push_back(reader.name);
  }
  fail_unknown_call(text, call, "layer", known);
}

void note_leading_to(const Layer& layer, std::set<const LinkedLayer*>& seen) {
  const LinkedLayer* linked = Access::impl(layer).get();
  if (!seen.insert(linked).second) return;
  for (const Layer& input : linked->inputs) note_leading_to(input, seen);
}

}  // namespace

std::string LayerCall::word(std::string_view name) const {
  const std::vector<std::string> words = arguments.words(name);
  if (words.size() > 1) fail<UsageError>("'{}' must be one name, not a list", name);
  return words.empty() ? "" : words[0];
}

std::vector<Layer> LayerCall::kept(const std::vector<std::string>& wanted) const {
  std::vector<Layer> found;
  for (const std::string& label : wanted) {
    if (!labels.contains(label)) fail<UsageError>("no keep({}) comes before this", label);
    found.push_back(labels.at(label));
  }
  return found;
}

std::vector<std::string> epsilon_arguments(std::string_view layer, double epsilon) {
  if (!(epsilon >= 1e-30 && epsilon <= 1e30)) {
    fail<UsageError>("{}: epsilon must be from 1e-30 to 1e30, not {}", layer, epsilon);
  }
  if (epsilon == LayerNormOptions().epsilon) return {};
  return {printed_name("epsilon") + '=' + number_text(epsilon)};
}

Layer parse_layers(std::string_view text) {
  const CallText source{"model", text};
  const std::vector<Call> calls = parse_calls(source);
  std::optional<Layer> latest;
  std::map<std::string, Layer> labels;
  std::vector<Layer> results;
  for (const Call& written : calls) {
    const Call call = with_known_names(written);
    const LayerReader& reader = reader_of(source, call);
    if (results.empty() && call.name != "input" && call.name != "embedding") {
      source.fail_at(call.place, call.name + " needs a layer before it, such as input(features)");
    }
    latest = Arguments(source, call).build([&](Arguments& arguments) {
      return reader.read({arguments, latest, labels});
    });
    results.push_back(*latest);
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
