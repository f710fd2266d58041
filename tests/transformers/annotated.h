#pragma once

// Small data sets with boxes, points and masks.

#include <vector>

#include "src/base/core/access.h"
#include "src/plan/example_plan.h"
#include "src/stream/description.h"
#include "tests/support/images.h"
#include "tests/transformers/examples.h"

namespace headrace::testing {

inline Tensor floats(std::vector<float> values, Shape shape) {
  return {std::move(values), std::move(shape)};
}

/// (count, 4).
inline Tensor boxes(std::vector<float> values) {
  const std::int64_t count = std::ssize(values) / 4;
  return {std::move(values), {count, 4}};
}

inline Tensor whole_numbers(std::vector<std::int64_t> values) {
  const std::int64_t count = std::ssize(values);
  return {std::move(values), {count}};
}

inline Tensor file_tensor(const std::vector<std::uint8_t>& file) {
  return {file, {std::ssize(file)}};
}

/// A data set that gives these examples.
inline Dataset listed(Schema schema, std::vector<Example> examples) {
  struct Listed final : ExampleReader {
    Schema declared;
    std::vector<Example> all;

    std::size_t size() const override { return all.size(); }
    Schema schema() const override { return declared; }
    bool blocks() const override { return false; }
    Example get(std::size_t index, const std::stop_token& /*stop*/) const override {
      return all[index];
    }
  };
  const auto reader = std::make_shared<Listed>();
  reader->declared = std::move(schema);
  reader->all = std::move(examples);
  return CustomDataset(reader);
}

/// Every example after the pipeline, by the names of its sources.
inline std::vector<Example> examples_after(const Dataset& dataset, const Pipeline& pipeline,
                                           const LoaderOptions& options = {}, int epochs = 1) {
  const DataStream stream = DataStream(dataset, SequentialScheme{.batch_size = 4}) | pipeline;
  std::vector<Example> examples;
  for (const Delivered& delivered : run(stream, options, epochs)) {
    Example& example = examples.emplace_back();
    for (std::size_t source = 0; source < delivered.sources.size(); ++source) {
      example[stream.schema().sources[source].name] = delivered.sources[source];
    }
  }
  return examples;
}

inline std::vector<Example> examples_after(const Dataset& dataset, const char* pipeline) {
  return examples_after(dataset, parse_pipeline(pipeline));
}

inline Schema schema_after(const Dataset& dataset, const char* pipeline) {
  return schema_after(dataset, parse_pipeline(pipeline));
}

/// Runs a pipeline's plan on each example once, and gives what that took.
inline detail::Costs costs_of(const Dataset& dataset, const Pipeline& pipeline) {
  using namespace detail;
  const DataStream stream = DataStream(dataset, SequentialScheme{}) | pipeline;
  const StreamDescription& description = *Access::impl(stream);
  const Segment& segment = description.segments[0];
  const ExamplePlan plan(segment, segment.outputs(), {}, *description.reader);
  Budget budget(std::size_t{1} << 30);
  Workspace workspace(budget);
  Costs costs;
  workspace.timer.begin_task(costs, description.stages.size());
  const std::stop_token never;
  std::vector<Loaded> records(plan.inputs().size());
  for (std::size_t index = 0; index < dataset.size(); ++index) {
    const PlacedExample example{*description.reader, index, 1, 0, index, never};
    plan.fetch(example, Fetch(workspace.scratch, Fetch::Waiting::allowed), records);
    plan.draw(example, records, workspace.scratch, workspace.example);
    plan.make(example, records, workspace);
  }
  return costs;
}

}  // namespace headrace::testing
