#include "training/execution/distributed/agreement.h"

#include <algorithm>

#include <fmt/format.h>

#include "src/base/core/access.h"
#include "src/base/core/elements.h"
#include "src/base/core/fail.h"
#include "src/base/random/hash.h"
#include "src/loader/engine.h"
#include "training/execution/distributed/message.h"

namespace headrace::detail {
namespace {

/// Of two loader states, the part of the first from the field in which they begin to differ.
std::string_view first_difference(std::string_view state, std::string_view other) {
  const std::size_t place = std::ranges::mismatch(state, other).in1 - state.begin();
  if (state.empty()) return "no shard";
  const std::size_t begin = state.rfind(",\"", place) + 1;
  return state.substr(begin, std::min<std::size_t>(state.find(",\"", begin) - begin, 200));
}

}  // namespace

std::uint64_t hash_of(const TrainingTask& task, const LearningRateSchedule& schedule) {
  std::string text = fmt::format("{} {} {} {}", to_string(task.loss), to_string(schedule),
                                 task.max_gradient_norm.value_or(0), task.seed);
  for (std::size_t place = 0; place < task.learning.size(); ++place) {
    const ParameterSpec& spec = task.plan.parameters[place];
    text += fmt::format("\n{} {} {} {} {} {}", spec.name, shape_text(spec.shape), spec.is_table,
                        spec.is_sparse, task.learning[place].optimizer->text,
                        task.learning[place].rate_multiplier);
  }
  text += task.plan.text;
  return hash_bytes(std::as_bytes(std::span(text)));
}

bool agree_on_task(RankGroup& ranks, std::uint64_t task_hash, bool is_new) {
  const std::string own = std::string(as_message(task_hash)) += as_message(is_new);
  for (std::string_view message : ranks.meet(RankGroup::Purpose::align, own)) {
    if (take_value<std::uint64_t>(message) != task_hash) {
      fail<UsageError>(
          "trainer: the ranks differ in their model, loss, optimizers, schedule, clipping or seed");
    }
    is_new |= take_value<bool>(message);
  }
  return is_new;
}

void copy_from_first_rank(RankGroup& ranks, const WeightArray& array) {
  // In parts, so that a large table is never held twice.
  const std::size_t part_rows = (1 << 18) / array.width() + 1;
  std::vector<float> values;
  for (std::size_t row = 0; row < array.rows(); row += part_rows) {
    values.resize(std::min(part_rows, array.rows() - row) * array.width());
    const std::span bytes(reinterpret_cast<char*>(values.data()), values.size() * sizeof(float));
    if (ranks.rank() == 0) array.download(values, row);
    const std::string_view own(bytes.data(), ranks.rank() == 0 ? bytes.size() : 0);
    ranks.meet(RankGroup::Purpose::state, own)[0].copy(bytes.data(), bytes.size());
    if (ranks.rank() > 0) array.upload(values, row);
  }
}

void agree_on_shards(RankGroup& ranks, Loader& loader) {
  const Shard shard = Access::impl(loader.stream())->options.shard;
  const bool is_sharded = shard.count > 1;
  if (is_sharded && (shard.rank != ranks.rank() || shard.count != ranks.count())) {
    fail<UsageError>("trainer: this is rank {} of {}, but its stream is the shard {} of {}",
                     ranks.rank(), ranks.count(), shard.rank, shard.count);
  }
  const bool is_sequential = loader.stream().is_sequential();
  const std::string state = is_sequential ? "" : Access::impl(loader)->next_loop_state();
  const std::span<std::string_view> all = ranks.meet(RankGroup::Purpose::shards, state);
  if (!is_sharded && !is_sequential && std::ranges::count(all, state) > 1) {
    fail<UsageError>(
        "trainer: several ranks would read the very same batches; give the stream ranks.shard()");
  }
  for (std::size_t rank = 0; is_sharded && rank < all.size(); ++rank) {
    if (all[rank] == state) continue;
    fail<UsageError>("trainer: the ranks' streams differ: rank {} has {}, but rank {} has {}",
                     ranks.rank(), first_difference(state, all[rank]), rank,
                     first_difference(all[rank], state));
  }
}

}  // namespace headrace::detail
