#pragma once

#include <cstdint>
#include <vector>

#include "headrace/train.h"
#include "tests/training/noise.h"

namespace headrace::testing {

using Labels = std::vector<std::int64_t>;

inline Schema schema_of(Shape features, int classes) {
  Schema schema{{{"features", DType::float32, std::move(features)}, {"targets", DType::int64}}};
  for (int label = 0; label < classes; ++label) schema.classes.emplace_back(1, 'a' + label);
  return schema;
}

inline Batch batch_of(const std::vector<float>& features, const Labels& labels) {
  const std::int64_t rows = std::ssize(labels);
  return Batch({{"features", Tensor(features, {rows, std::ssize(features) / rows})},
                {"targets", Tensor(labels, {rows})}});
}

inline Batch random_batch(std::size_t examples, std::size_t width, int classes,
                          std::uint64_t seed) {
  Random random(seed, "labels", {});
  Labels labels(examples);
  for (std::int64_t& label : labels) label = random.integer(0, classes - 1);
  return batch_of(noise(examples * width, seed), labels);
}

inline Schema image_schema() {
  return schema_of({2, 4, 6}, 3);
}

/// Examples `first` to `end` of an endless set of `image_schema`.
inline Batch image_batch(std::int64_t first, std::int64_t end) {
  std::vector<float> pixels;
  Labels labels;
  for (std::int64_t example = first; example < end; ++example) {
    for (const float value : noise(48, example)) pixels.push_back(value);
    labels.push_back(example % 3);
  }
  return Batch({{"features", Tensor(pixels, {end - first, 2, 4, 6})},
                {"targets", Tensor(labels, {end - first})}});
}

inline Model small_mixer() {
  return Mixer({.patch_size = 2, .width = 5, .blocks = 2, .patch_hidden = 3, .channel_hidden = 7});
}

/// The layers on grids where they cannot be fused, or only in part.
inline Model unfused_grids() {
  return parse_model(
      "input(features) | patches(2) | dense(5) | tanh | dense(4, axis=patches) | batch_norm | "
      "keep(a) | layer_norm | keep(b) | dense(5, bias=false) | keep(c) | add([a, b, c]) | keep(d) "
      "| "
      "dense(3) | sigmoid | dense(5) | keep(e) | add([e, d]) | keep(f) | mean_pool | keep(g) | "
      "take(f) | layer_norm | gelu | dense(2) | flatten | layer_norm | keep(h) | concat([g, h]) | "
      "dense");
}

/// Points in a square, labelled by whether their coordinates have the same sign.
inline Batch exclusive_or(std::size_t examples, std::uint64_t seed) {
  const std::vector<float> points = noise(2 * examples, seed);
  Labels labels(examples);
  for (std::size_t row = 0; row < examples; ++row) {
    labels[row] = points[2 * row] * points[2 * row + 1] > 0 ? 1 : 0;
  }
  return batch_of(points, labels);
}

inline std::vector<Tensor> parameters_of(const Trainer& trainer) {
  std::vector<Tensor> parameters;
  for (const auto& name : trainer.parameter_names()) parameters.push_back(trainer.parameter(name));
  return parameters;
}

inline std::vector<float> floats_of(const Tensor& tensor) {
  return {tensor.values<float>().begin(), tensor.values<float>().end()};
}

/// Every kind of source that a table gives: 3 features, 2 of 7 categories, and a bag of up to 3 of
/// 11 ids with their weights.
inline Schema table_schema(int classes = 3) {
  Schema schema = schema_of({3}, classes);
  schema.sources.push_back(
      {.name = "categories", .dtype = DType::int64, .shape = {2}, .id_count = 7});
  schema.sources.push_back(
      {.name = "wide", .dtype = DType::int64, .shape = {varying}, .id_count = 11});
  schema.sources.push_back({"wide_weights", DType::float32, {varying}});
  return schema;
}

/// Examples `first` to `end` of an endless table of `table_schema`; every fourth bag is empty.
inline Batch table_batch(std::int64_t first, std::int64_t end, int classes = 3) {
  std::vector<float> features;
  std::vector<float> weights;
  Labels categories;
  Labels ids;
  Labels lengths;
  Labels labels;
  for (std::int64_t example = first; example < end; ++example) {
    Random random(example, "table", {});
    for (const float value : noise(3, example)) features.push_back(value);
    categories.insert(categories.end(), {random.integer(0, 2), random.integer(3, 6)});
    lengths.push_back(example % 4);
    for (std::int64_t id = 0; id < lengths.back(); ++id) {
      ids.push_back(random.integer(0, 10));
      weights.push_back(0.5 + random.uniform());
    }
    labels.push_back(categories.back() % classes);
  }
  const std::int64_t rows = end - first;
  const Tensor shapes(lengths, {rows, 1});
  return Batch({{"features", Tensor(features, {rows, 3})},
                {"targets", Tensor(labels, {rows})},
                {"categories", Tensor(categories, {rows, 2})},
                {"wide", RaggedTensor(Tensor(ids, {std::ssize(ids)}), shapes)},
                {"wide_weights", RaggedTensor(Tensor(weights, {std::ssize(ids)}), shapes)}});
}

}  // namespace headrace::testing
