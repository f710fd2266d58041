// The parts of `TrainingRun` that copy weights and optimizer state to and from the host.

#include "src/base/core/elements.h"
#include "src/base/core/named.h"
#include "training/execution/distributed/agreement.h"
#include "training/execution/distributed/message.h"
#include "training/run/training_run.h"

namespace headrace::detail {
namespace {

constexpr std::string_view steps_name = "steps";

/// Floats in a back end's memory.
struct StoredArray {
  std::string name{};
  Shape shape{};
  WeightArray values;

  Tensor download() const {
    Tensor copy = uninitialised_tensor(DType::float32, shape);
    values.download(copy.values<float>());
    return copy;
  }

  void upload(const Tensor& from) const {
    if (from.dtype() != DType::float32 || from.shape() != shape) {
      fail<UsageError>("trainer: '{}' is float32 {}, not {} {}", name, shape_text(shape),
                       to_string(from.dtype()), shape_text(from.shape()));
    }
    values.upload(from.values<float>());
  }
};

std::vector<StoredArray> weight_arrays(const TrainingRun& run) {
  std::vector<StoredArray> arrays;
  for (std::size_t place = 0; place < run.plan().parameters.size(); ++place) {
    const Parameter& each = run.executor().parameter(place);
    arrays.push_back({each.spec().name, each.spec().shape, each.weights()});
  }
  return arrays;
}

std::vector<StoredArray> state_arrays(const TrainingRun& run) {
  std::vector<StoredArray> arrays;
  for (std::size_t place = 0; place < run.plan().parameters.size(); ++place) {
    const Parameter& each = run.executor().parameter(place);
    if (each.is_frozen()) continue;
    const std::vector<StateSpec>& states = each.learning().optimizer->states;
    for (std::size_t state = 0; state < states.size(); ++state) {
      arrays.push_back({fmt::format("{}.{}", each.spec().name, states[state].name),
                        each.spec().shape, each.state(state)});
    }
  }
  return arrays;
}

StoredArray array_named(const std::vector<StoredArray>& arrays, std::string_view kind,
                        std::string_view name) {
  if (const StoredArray* found = find_named(arrays, name)) return *found;
  std::vector<std::string_view> names;
  names.reserve(arrays.size());
  for (const StoredArray& other : arrays) names.push_back(other.name);
  fail<UsageError>("trainer: {}", unknown_name(kind, name, names));
}

}  // namespace

Tensor TrainingRun::parameter(std::string_view name) const {
  return array_named(weight_arrays(*this), "parameter", name).download();
}

void TrainingRun::set_parameter(std::string_view name, const Tensor& values) {
  has_own_state_ = true;
  array_named(weight_arrays(*this), "parameter", name).upload(values);
  const std::size_t place = find_named(plan().parameters, name) - plan().parameters.data();
  executor().parameter(place).adopt_weights(next_step());
}

std::vector<std::pair<std::string, Tensor>> TrainingRun::optimizer_state() const {
  std::vector<std::pair<std::string, Tensor>> state;
  state.emplace_back(steps_name, Tensor(std::vector{static_cast<std::int64_t>(steps_)}, {}));
  for (const StoredArray& array : state_arrays(*this)) {
    state.emplace_back(array.name, array.download());
  }
  return state;
}

std::vector<StoredSpec> TrainingRun::weight_specs() const {
  std::vector<StoredSpec> specs;
  for (const ParameterSpec& each : plan().parameters) specs.push_back({each.name, each.shape});
  return specs;
}

std::vector<StoredSpec> TrainingRun::optimizer_state_specs() const {
  std::vector<StoredSpec> specs = {{std::string(steps_name), {}, DType::int64}};
  for (const StoredArray& array : state_arrays(*this)) specs.push_back({array.name, array.shape});
  return specs;
}

void TrainingRun::set_optimizer_state(std::string_view name, const Tensor& values) {
  has_own_state_ = true;
  if (name != steps_name) {
    array_named(state_arrays(*this), "optimizer state", name).upload(values);
    return;
  }
  const bool is_scalar = values.dtype() == DType::int64 && values.shape().empty();
  if (!is_scalar || values.values<std::int64_t>()[0] < 0) {
    fail<UsageError>("trainer: '{}' must be one int64 that is not negative", name);
  }
  steps_ = values.values<std::int64_t>()[0];
}

void TrainingRun::copy_state_from_first_rank() {
  for (const std::vector<StoredArray>& arrays : {weight_arrays(*this), state_arrays(*this)}) {
    for (const StoredArray& array : arrays) copy_from_first_rank(*ranks_, array.values);
  }
  steps_ =
      take_value<std::uint64_t>(ranks_->meet(RankGroup::Purpose::state, as_message(steps_))[0]);
}

}  // namespace headrace::detail
