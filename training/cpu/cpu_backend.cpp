#include "training/cpu/cpu_backend.h"

#include <algorithm>
#include <cmath>
#include <new>
#include <utility>

#include "src/core/fail.h"
#include "src/threads/arena.h"
#include "training/cpu/denormals.h"
#include "training/cpu/kernels.h"
#include "training/cpu/phase_clock.h"

namespace headrace::detail {
namespace {

constexpr std::align_val_t cache_line{64};

// Waking a worker takes microseconds, so an operation that is about as quick stays on one thread.
constexpr std::size_t fewest_shared_products = 1 << 20;
constexpr std::size_t fewest_shared_elements = 1 << 16;

// Tasks are small, because a worker may leave for the loader or come back at any time.
constexpr std::size_t products_per_task = 1 << 20;
constexpr std::size_t elements_per_task = 1 << 14;

std::size_t parts_in(std::size_t count, std::size_t part_size) {
  return (count + part_size - 1) / part_size;
}

Stripe part_of(std::size_t count, std::size_t part_size, std::size_t part) {
  return {part * part_size, std::min((part + 1) * part_size, count)};
}

/// Writes one example's column of the gradient, and returns its share of the tally.
Tally cross_entropy_of(ConstMatrix logits, std::size_t example, std::size_t label, float scale,
                       Matrix gradient) {
  std::size_t best = 0;
  for (std::size_t row = 1; row < logits.rows; ++row) {
    if (*logits.at(row, example) > *logits.at(best, example)) best = row;
  }
  // With the largest logit taken off, no power overflows and their sum is at least 1.
  const float largest = *logits.at(best, example);
  double sum = 0;
  for (std::size_t row = 0; row < logits.rows; ++row) {
    *gradient.at(row, example) = std::exp(*logits.at(row, example) - largest);
    sum += *gradient.at(row, example);
  }
  const double inverse = 1 / sum;
  for (std::size_t row = 0; row < logits.rows; ++row) {
    const double probability = *gradient.at(row, example) * inverse;
    *gradient.at(row, example) = scale * (probability - (row == label ? 1 : 0));
  }
  const double loss = std::log(sum) + (largest - *logits.at(label, example));
  return {.loss = loss, .correct = best == label ? 1U : 0U, .examples = 1};
}

class CpuBackend final : public Backend {
 public:
  CpuBackend(std::size_t threads, std::shared_ptr<TraceLog> trace)
      : arena_(threads - 1, Arena::Priority::low), clock_(std::move(trace)) {}

  std::string device() const override { return "cpu"; }

  Buffer allocate(std::size_t count) override {
    auto* data = new (cache_line, std::nothrow) float[count]();
    if (data == nullptr) {
      fail<Error>("trainer: there is no memory for {} floats; use a smaller model or batch", count);
    }
    return {data, [](float* values) { ::operator delete[](values, cache_line); }};
  }

  void upload(std::span<const float> from, float* to) override { std::ranges::copy(from, to); }

  void download(const float* from, std::span<float> to) override {
    std::copy_n(from, to.size(), to.begin());
  }

  void wait() override {}

  DeviceBatch load(const HostBatch& batch) override {
    const std::size_t examples = batch.labels.size();
    const std::size_t width = batch.features.size() / examples;
    return {ConstMatrix::row_major(batch.features.data(), examples, width).transposed(),
            batch.labels.data()};
  }

  void dense(ConstMatrix weight, const float* bias, ConstMatrix input, Activation activation,
             Matrix output) override {
    const Stopwatch time;
    multiply(weight, input, StoreSums{output.data, bias, activation});
    clock_.add(Phase::forward, time);
  }

  void dense_input_gradient(ConstMatrix weight, ConstMatrix output_gradient, ConstMatrix input,
                            Activation activation, Matrix input_gradient) override {
    const Stopwatch time;
    Epilogue epilogue = StoreSums{input_gradient.data};
    if (activation == Activation::relu) epilogue = MaskSums{input_gradient.data, input.data};
    multiply(weight.transposed(), output_gradient, epilogue);
    clock_.add(Phase::backward, time);
  }

  void dense_parameter_gradients(ConstMatrix output_gradient, ConstMatrix input,
                                 Matrix weight_gradient, float* bias_gradient) override {
    const Stopwatch time;
    multiply(output_gradient, input.transposed(), StoreSums{weight_gradient.data});
    sum_rows(output_gradient, bias_gradient);
    clock_.add(Phase::backward, time);
  }

  void dense_update(ConstMatrix output_gradient, ConstMatrix input, const UpdateRule& rule,
                    const Trainable& weight, const Trainable& bias) override {
    const Stopwatch time;
    const double update_share =
        multiply(output_gradient, input.transposed(), ApplySums{rule, weight}, true);
    float* bias_gradient = scratch(output_gradient.rows);
    sum_rows(output_gradient, bias_gradient);
    clock_.add(Phase::backward, Phase::optimizer, update_share, time);
    update(rule, bias_gradient, output_gradient.rows, bias);
  }

  void update(const UpdateRule& rule, const float* gradient, std::size_t count,
              const Trainable& trainable) override {
    const Stopwatch time;
    const ApplySums apply{rule, trainable};
    run(parts_in(count, elements_per_task), count >= fewest_shared_elements, [&](std::size_t task) {
      kernels_.update(apply, gradient, part_of(count, elements_per_task, task));
    });
    clock_.add(Phase::optimizer, time);
  }

  void softmax_cross_entropy(ConstMatrix logits, const std::int64_t* labels, float scale,
                             Matrix gradient) override {
    const Stopwatch time;
    [[maybe_unused]] const FlushDenormals flush;
    for (std::size_t example = 0; example < logits.columns; ++example) {
      tally_ += cross_entropy_of(logits, example, labels[example], scale, gradient);
    }
    clock_.add(Phase::forward, time);
  }

  Tally take_tally() override { return std::exchange(tally_, {}); }
  PhaseSeconds take_seconds() override { return clock_.take(); }

 private:
  /// No task adds to another's results, so it does not matter which thread runs which.
  void run(std::size_t tasks, bool worth_sharing, FunctionRef<void(std::size_t)> task) {
    const auto flushed = [&](std::size_t index) {
      [[maybe_unused]] const FlushDenormals flush;
      task(index);
    };
    if (worth_sharing) return arena_.parallel_for(tasks, flushed);
    for (std::size_t index = 0; index < tasks; ++index) flushed(index);
  }

  /// Serves until the next call; it grows in the first step, and again only for a larger batch.
  float* scratch(std::size_t count) {
    if (count > scratch_size_) {
      scratch_ = allocate(count);
      scratch_size_ = count;
    }
    return scratch_.get();
  }

  const float* pack(ConstMatrix matrix) {
    const std::size_t panels = parts_in(matrix.columns, kernels_.panel_width);
    float* packed = scratch(panels * kernels_.panel_width * matrix.rows);
    // A task's part is long in the direction in which the matrix lies in memory.
    const std::size_t task_columns = matrix.column_stride == 1 ? 512 : kernels_.panel_width;
    const std::size_t task_rows = elements_per_task / task_columns;
    const std::size_t blocks = parts_in(matrix.rows, task_rows);
    const bool large = matrix.rows * matrix.columns >= fewest_shared_elements;
    run(parts_in(matrix.columns, task_columns) * blocks, large, [&](std::size_t task) {
      kernels_.pack(matrix, part_of(matrix.rows, task_rows, task % blocks),
                    part_of(matrix.columns, task_columns, task / blocks), packed);
    });
    return packed;
  }

  /// Only `right` is packed, and it is never the weights, which are the largest operand by far.
  /// If asked, it returns the epilogue's share of the first task's time.
  double multiply(ConstMatrix left, ConstMatrix right, const Epilogue& epilogue,
                  bool times_epilogue = false) {
    const Product product{left, pack(right), right.columns, epilogue};
    const std::size_t panels = parts_in(right.columns, kernels_.panel_width);
    const std::size_t blocks = parts_in(left.rows, block_rows);
    const std::size_t panel_products = block_rows * left.columns * kernels_.panel_width;
    const std::size_t task_panels = parts_in(products_per_task, panel_products);
    const bool large = left.rows * left.columns * right.columns >= fewest_shared_products;
    double share = 0;
    // Neighbouring tasks, which tend to go to one thread, read the same panels.
    run(parts_in(panels, task_panels) * blocks, large, [&](std::size_t task) {
      const Stripe rows = part_of(left.rows, block_rows, task % blocks);
      const Stripe columns = part_of(panels, task_panels, task / blocks);
      if (task > 0 || !times_epilogue) return kernels_.multiply(product, rows, columns);
      const Stopwatch time;
      kernels_.multiply({product.left, product.panels, product.columns, epilogue, &share}, rows,
                        columns);
      share /= std::max(time.seconds(), 1e-9);
    });
    return share;
  }

  void sum_rows(ConstMatrix matrix, float* sums) const {
    [[maybe_unused]] const FlushDenormals flush;
    kernels_.sum_rows(matrix, sums);
  }

  Kernels kernels_ = best_kernels();
  Arena arena_;
  PhaseClock clock_;
  Buffer scratch_;
  std::size_t scratch_size_ = 0;
  Tally tally_;
};

}  // namespace

std::unique_ptr<Backend> make_cpu_backend(std::size_t threads, std::shared_ptr<TraceLog> trace) {
  return std::make_unique<CpuBackend>(threads, std::move(trace));
}

}  // namespace headrace::detail
