#pragma once

#include <filesystem>
#include <fstream>
#include <map>

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "src/base/core/access.h"
#include "training/model/parameter.h"

namespace headrace::detail {

/// One parameter, which takes the gradients that a test gives it.
class DrivenParameter {
 public:
  DrivenParameter(Backend& backend, const Optimizer& optimizer, const std::vector<float>& initial,
                  std::int64_t width, bool is_sparse)
      : backend_(backend),
        parameter_({.shape = {std::ssize(initial) / width, width},
                    .is_table = is_sparse,
                    .is_sparse = is_sparse},
                   {Access::impl(optimizer)}, backend, 1),
        weights_(initial) {
    parameter_.weights().upload(initial);
  }

  /// Returns the weights after it. `rows` are for a sparse parameter.
  const std::vector<float>& step(const std::vector<float>& gradient,
                                 const std::vector<std::int64_t>& rows) {
    if (parameter_.spec().is_sparse) {
      const RowGradient place = parameter_.next_rows(rows.size());
      backend_.upload_bytes(rows.data(), rows.size() * sizeof(rows[0]), place.rows);
      backend_.upload(gradient, place.values);
    } else {
      backend_.upload(gradient, parameter_.next_gradient().values);
    }
    parameter_.complete_gradient();
    parameter_.update({++steps_});
    parameter_.weights().download(weights_);
    return weights_;
  }

 private:
  Backend& backend_;
  Parameter parameter_;
  std::vector<float> weights_;
  std::uint64_t steps_ = 0;
};

/// A recorded case's optimizer, from its framework's names.
inline Optimizer optimizer_of(const nlohmann::json& recorded) {
  const std::map<std::string, std::string> ours = {
      {"SGD", "sgd"},
      {"Adagrad", "adagrad"},
      {"RMSprop", "rmsprop"},
      {"Adam", "adam"},
      {"SparseAdam", "adam"},
      {"AdamW", "adamw"},
      {"FtrlOptimizer", "ftrl"},
      {"initial_accumulator_value", "initial_accumulator"},
      {"l1_regularization_strength", "l1"},
      {"l2_regularization_strength", "l2"},
      {"l2_shrinkage_regularization_strength", "l2_shrinkage"}};
  std::string arguments;
  for (const auto& [name, value] : recorded["options"].items()) {
    if (!arguments.empty()) arguments += ", ";
    arguments += name == "betas"
                     ? "beta1=" + value[0].dump() + ", beta2=" + value[1].dump()
                     : (ours.contains(name) ? ours.at(name) : name) + "=" + value.dump();
  }
  return parse_optimizer(ours.at(recorded["optimizer"]) + "(" + arguments + ")");
}

inline void expect_recorded_case(Backend& backend, const nlohmann::json& file,
                                 const nlohmann::json& recorded) {
  const bool is_sparse = recorded["sparse"];
  DrivenParameter parameter(backend, optimizer_of(recorded), file["initial_weights"],
                            file["shape"][1], is_sparse);
  std::size_t step = 0;
  for (const std::vector<float> expected : recorded["weights_after_each_step"]) {
    const nlohmann::json& sparse = file["sparse_gradients"][step];
    const std::vector<float>& weights = parameter.step(
        is_sparse ? sparse["values"] : file["dense_gradients"][step], sparse["rows"]);
    ++step;
    // Two units in the last place of the largest weights.
    EXPECT_THAT(weights, ::testing::Pointwise(::testing::FloatNear(5e-7), expected))
        << to_string(optimizer_of(recorded)) << (is_sparse ? ", sparse" : "") << ", step " << step;
    for (std::size_t place = 0; place < weights.size(); ++place) {
      EXPECT_EQ(weights[place] == 0, expected[place] == 0) << place;
    }
  }
  EXPECT_GT(step, 0U);
}

/// Holds a back end's optimizers to the steps of PyTorch's and TensorFlow's. In their files, arrays
/// are row-major. A case starts from `initial_weights`, applies the dense or the sparse gradients,
/// and lists the weights after each step. Options that it leaves out have the framework's defaults.
inline void expect_recorded_steps(Backend& backend) {
  const auto folder = std::filesystem::path(__FILE__).parent_path() / "recorded_steps";
  for (const char* name : {"optimizers-pytorch.json", "optimizers-tensorflow.json"}) {
    const auto file = nlohmann::json::parse(std::ifstream(folder / name));
    EXPECT_FALSE(file["cases"].empty());
    for (const nlohmann::json& recorded : file["cases"])
      expect_recorded_case(backend, file, recorded);
  }
}

}  // namespace headrace::detail
