// Pipelines, schemes and streams.

#include <sstream>

#include "define.h"
#include "module.h"

namespace headrace::python {

HEADRACE_RECORD(ColumnChoice, name, use);
HEADRACE_RECORD(ViewsOptions, names, counts, which_sources);
HEADRACE_RECORD(OneOfOptions, weights);
HEADRACE_RECORD(SequentialScheme, batch_size, drop_last);
HEADRACE_RECORD(ShuffledScheme, batch_size, drop_last);
HEADRACE_RECORD(BlockShuffledScheme, batch_size, drop_last, block_size, blocks_mixed, allow_sorted);
HEADRACE_RECORD(WeightedScheme, batch_size, drop_last, weights, examples_per_epoch);
HEADRACE_RECORD(RepeatedScheme, batch_size, drop_last, repeats, examples_per_epoch);
HEADRACE_RECORD(RequestedScheme, batch_size);
HEADRACE_RECORD(ClassBalancedScheme, batch_size, drop_last, examples_per_epoch);

namespace {

template <typename Kind>
Scheme scheme_of(const Kind& scheme) {
  return scheme;
}

template <typename Origin, typename Order>
DataStream stream_of(const Origin& source, const Order& scheme, const StreamOptions& options) {
  return {source, scheme, options};
}

/// Tuples, as the package offers no classes for these. `_core.pyi` names their parts.
auto described_transformers() {
  using Text = std::string;
  using Form = std::vector<std::tuple<Text, Text, std::vector<Text>, bool, bool, Text, Text>>;
  std::vector<std::tuple<Text, Text, Text, Text, Text, std::vector<Form>>> all;
  for (const TransformerDescription& each : describe_transformers()) {
    std::vector<Form> tuples;
    for (const std::vector<OptionDescription>& options : each.forms) {
      Form& form = tuples.emplace_back();
      for (const OptionDescription& option : options) {
        form.emplace_back(option.name, option.type, option.choices, option.is_required,
                          option.is_positional, option.default_text, option.doc);
      }
    }
    all.emplace_back(each.name, each.class_name, each.summary, each.details, each.example, tuples);
  }
  return all;
}

void bind_pipelines(nb::module_& module) {
  constexpr Runs quick = Runs::with_gil;
  const nb::class_<Pipeline> pipeline(module, "Pipeline");
  define<quick>(pipeline, "for_evaluation",
                [](const Pipeline& self) { return self.for_evaluation(); });
  define<quick>(pipeline, "text", [](const Pipeline& self) { return to_string(self); });
  define<quick>(module, "parse_pipeline", {"text"},
                [](const std::string& text) { return parse_pipeline(text); });
  define_function<quick>(module, "describe_transformers", {}, &described_transformers);
  define<quick>(module, "join", {"parts"}, [](const std::vector<Pipeline>& parts) {
    Pipeline whole;
    for (const Pipeline& part : parts) whole |= part;
    return whole;
  });
  define<quick>(module, "views", {"pipelines", "options"},
                [](const std::vector<Pipeline>& pipelines,
                   const ViewsOptions& options) -> Pipeline { return Views(pipelines, options); });
  define<quick>(module, "one_of", {"pipelines", "options"},
                [](const std::vector<Pipeline>& pipelines,
                   const OneOfOptions& options) -> Pipeline { return OneOf(pipelines, options); });
  define<quick>(module, "sometimes", {"probability", "pipeline"},
                [](double probability, const Pipeline& inner) -> Pipeline {
                  return Sometimes(probability, inner);
                });
  define<Runs::abandonably>(module, "fit", {"pipeline", "train"}, &fit);
  define<quick>(module, "target_scale", {"fitted"}, &target_scale);
  define<Runs::abandonably>(module, "choose_preprocessing", {"train"}, [](const Dataset& train) {
    const Preprocessing chosen = choose_preprocessing(train);
    std::ostringstream summary;
    summary << chosen;
    return std::tuple(chosen.pipeline, chosen.columns, summary.str());
  });
}

void bind_schemes(nb::module_& module) {
  const nb::class_<Scheme> scheme(module, "Scheme");
  define(module, "sequential_scheme", {"scheme"}, &scheme_of<SequentialScheme>);
  define(module, "shuffled_scheme", {"scheme"}, &scheme_of<ShuffledScheme>);
  define(module, "block_shuffled_scheme", {"scheme"}, &scheme_of<BlockShuffledScheme>);
  define(module, "weighted_scheme", {"scheme"}, &scheme_of<WeightedScheme>);
  define(module, "repeated_scheme", {"scheme"}, &scheme_of<RepeatedScheme>);
  define(module, "requested_scheme", {"scheme"}, &scheme_of<RequestedScheme>);
  define(module, "class_balanced_scheme", {"scheme"}, &scheme_of<ClassBalancedScheme>);
}

}  // namespace

void bind_streams(nb::module_& module) {
  bind_pipelines(module);
  bind_schemes(module);
  constexpr Runs quick = Runs::with_gil;
  const nb::class_<DataStream> stream(module, "DataStream");
  define<quick>(stream, "schema", [](const DataStream& self) { return self.schema(); });
  define<quick>(stream, "batch_size", [](const DataStream& self) { return self.batch_size(); });
  define<quick>(stream, "is_sequential",
                [](const DataStream& self) { return self.is_sequential(); });
  define<quick>(stream, "batches_per_epoch",
                [](const DataStream& self) { return self.batches_per_epoch(); });
  define<quick>(stream, "examples_per_epoch",
                [](const DataStream& self) { return self.examples_per_epoch(); });
  define<quick>(stream, "indices", {"self", "epoch", "batch"},
                [](const DataStream& self, std::uint64_t epoch, std::size_t batch) {
                  return self.indices(epoch, batch);
                });
  define(stream, "then", {"self", "pipeline"},
         [](const DataStream& self, const Pipeline& pipeline) { return self | pipeline; });
  // A scheme may read every label.
  define<Runs::abandonably>(module, "dataset_stream", {"source", "scheme", "options"},
                            &stream_of<Dataset, Scheme>);
  define(module, "generator_stream", {"source", "scheme", "options"},
         &stream_of<Generator, SequentialScheme>);
  define(module, "queue_stream", {"source", "scheme", "options"},
         &stream_of<Queue, SequentialScheme>);
  define(module, "merge", {"streams", "options"},
         [](const std::vector<DataStream>& streams, const StreamOptions& options) -> DataStream {
           return Merge(streams, options);
         });
}

}  // namespace headrace::python
