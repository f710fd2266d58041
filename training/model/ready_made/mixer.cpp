// The MLP-Mixer of Tolstikhin and others (2021), with the names that timm gives its parameters.

#include <algorithm>
#include <array>

#include "src/base/core/fail.h"
#include "training/model/ready_made/ready_made.h"

namespace headrace {
namespace detail {
namespace {

constexpr double mixer_epsilon = 1e-6;

/// Each block is ten layers deep, and a model can be a thousand.
constexpr int most_blocks = 99;

struct MixerSetting {
  std::string_view name;
  int MixerOptions::*value;
};

constexpr auto mixer_settings = std::to_array<MixerSetting>({
    {"patch_size", &MixerOptions::patch_size},
    {"width", &MixerOptions::width},
    {"blocks", &MixerOptions::blocks},
    {"patch_hidden", &MixerOptions::patch_hidden},
    {"channel_hidden", &MixerOptions::channel_hidden},
});

/// Checks the options too. It names them all, so that a saved model does not rely on the defaults.
std::string mixer_text(const MixerOptions& options) {
  std::vector<std::string> arguments;
  for (const auto& [name, value] : mixer_settings) {
    if (options.*value < 1) {
      fail<UsageError>("mixer: {} must be at least 1, not {}", name, options.*value);
    }
    arguments.push_back(fmt::format("{}={}", name, options.*value));
  }
  if (options.blocks > most_blocks) {
    fail<UsageError>("mixer: it can have at most {} blocks, not {}", most_blocks, options.blocks);
  }
  return call_text("mixer", arguments);
}

struct MixingPart {
  DenseAxis axis;
  int hidden;
  int length;
  std::string norm;
  std::string mlp;
};

Layer mixed(const Layer& grid, const MixingPart& part) {
  const Layer norm = layers::layer_norm(grid, {mixer_epsilon, part.norm});
  const Layer hidden = layers::dense(norm, {part.hidden, true, part.mlp + ".fc1", part.axis});
  return layers::add({grid, layers::dense(layers::gelu(hidden),
                                          {part.length, true, part.mlp + ".fc2", part.axis})});
}

/// 1 for a source that `patches` will refuse.
int patches_in(const Schema& schema, const std::string& source, int size) {
  if (!schema.contains(source) || schema[source].shape.size() < 2) return 1;
  const Shape& shape = schema[source].shape;
  const std::size_t height = schema[source].is_channels_last ? 0 : shape.size() - 2;
  return static_cast<int>(
      std::clamp<std::int64_t>(shape[height] / size * (shape[height + 1] / size), 1, INT32_MAX));
}

Layer mixer_output(const MixerOptions& options, const Schema& schema) {
  const std::string source = UsualSources(schema).features;
  const std::string images = source.empty() ? "features" : source;
  const int patches = patches_in(schema, images, options.patch_size);
  Layer grid =
      layers::patches(layers::input(images), {options.patch_size, options.width, "stem.proj"});
  for (int block = 0; block < options.blocks; ++block) {
    const std::string name = fmt::format("blocks.{}.", block);
    grid = mixed(grid, {DenseAxis::patches, options.patch_hidden, patches, name + "norm1",
                        name + "mlp_tokens"});
    grid = mixed(grid, {DenseAxis::channels, options.channel_hidden, options.width, name + "norm2",
                        name + "mlp_channels"});
  }
  return layers::dense(layers::mean_pool(layers::layer_norm(grid, {mixer_epsilon, "norm"})),
                       {.name = "head"});
}

}  // namespace

Model read_mixer(Arguments& arguments) {
  MixerOptions options;
  for (const auto& [name, value] : mixer_settings)
    options.*value = arguments.integer(name, options.*value);
  return Mixer(options);
}

}  // namespace detail

Mixer::Mixer(const MixerOptions& options)
    : Model(detail::model_of(detail::mixer_text(options),
                             std::bind_front(detail::mixer_output, options))) {}

}  // namespace headrace
