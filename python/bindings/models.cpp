// Layers, and the text that stands for a model, an optimizer or a schedule.

#include "define.h"
#include "headrace/train.h"
#include "module.h"

namespace headrace::python {

HEADRACE_HANDLE(Layer);
HEADRACE_CHOICES(Pooling, concat, sum, mean);
HEADRACE_CHOICES(DenseAxis, channels, patches);
HEADRACE_RECORD(DenseOptions, width, bias, name, axis);
HEADRACE_RECORD(PatchOptions, size, width, name);
HEADRACE_RECORD(LayerNormOptions, epsilon, name);
HEADRACE_RECORD(BatchNormOptions, epsilon, momentum, name);
HEADRACE_RECORD(EmbeddingOptions, width, rows, pooling, weights, sparse, initial_deviation, name);

void bind_models(nb::module_& module) {
  constexpr Runs quick = Runs::with_gil;
  const nb::class_<Layer> layer(module, "Layer");
  define<quick>(module, "input_layer", {"source"}, &layers::input);
  define<quick>(module, "embedding_layer", {"ids", "options"}, &layers::embedding);
  define<quick>(module, "dense_layer", {"layer", "options"}, &layers::dense);
  define<quick>(module, "bias_layer", {"layer", "name"}, &layers::bias);
  define<quick>(module, "patches_layer", {"images", "options"}, &layers::patches);
  define<quick>(module, "layer_norm_layer", {"layer", "options"}, &layers::layer_norm);
  define<quick>(module, "batch_norm_layer", {"layer", "options"}, &layers::batch_norm);
  define<quick>(module, "mean_pool_layer", {"layer"}, &layers::mean_pool);
  define<quick>(module, "flatten_layer", {"layer"}, &layers::flatten);
  define<quick>(module, "concat_layer", {"parts"}, &layers::concat);
  define<quick>(module, "add_layer", {"terms"}, &layers::add);
  define<quick>(module, "relu_layer", {"layer"}, &layers::relu);
  define<quick>(module, "tanh_layer", {"layer"}, &layers::tanh);
  define<quick>(module, "sigmoid_layer", {"layer"}, &layers::sigmoid);
  define<quick>(module, "gelu_layer", {"layer"}, &layers::gelu);
  define<quick>(module, "dropout_layer", {"layer", "rate"}, &layers::dropout);
  define<quick>(module, "layer_model", {"output"},
                [](const Layer& output) { return to_string(Model(output)); });
  define<quick>(module, "parse_model", {"model"},
                [](const std::string& text) { return to_string(parse_model(text)); });
  define<quick>(module, "parse_optimizer", {"optimizer"},
                [](const std::string& text) { return to_string(parse_optimizer(text)); });
  define<quick>(module, "parse_schedule", {"schedule", "total_steps"},
                [](const std::string& text, std::optional<std::uint64_t> total_steps) {
                  return to_string(parse_learning_rate_schedule(text, total_steps));
                });
  define<quick>(module, "schedule_factor", {"schedule", "steps_taken"},
                [](const std::string& text, std::uint64_t steps_taken) {
                  return parse_learning_rate_schedule(text).factor(steps_taken);
                });
}

}  // namespace headrace::python
