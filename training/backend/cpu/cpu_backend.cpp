#include "training/backend/cpu/cpu_backend.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

#include "training/backend/cpu/grids.h"
#include "training/backend/cpu/phase_clock.h"
#include "training/backend/cpu/products.h"
#include "training/backend/cpu/tables.h"
#include "training/math/clipping.h"
#include "training/math/losses.h"

namespace headrace::detail {
namespace {

Epilogue writing(Write write, float* output) {
  if (write == Write::add) return AddSums{output};
  return StoreSums{output};
}

class CpuBackend final : public Backend {
 public:
  CpuBackend(std::size_t threads, std::shared_ptr<TraceLog> trace, std::string name,
             const Kernels& kernels)
      : name_(std::move(name)), kernels_(kernels), tasks_(threads), clock_(std::move(trace)) {}

  std::string device() const override { return name_; }

  void upload_bytes(const void* from, std::size_t count, void* to) override {
    copy_bytes(from, count, to);
  }

  void download_bytes(const void* from, std::size_t count, void* to) override {
    copy_bytes(from, count, to);
  }

  void copy_bytes(const void* from, std::size_t count, void* to) override {
    if (count > 0) std::memcpy(to, from, count);
  }

  void fill(float value, std::span<float> to) override { std::ranges::fill(to, value); }
  void wait() override {}
  void load(std::span<BatchView> /*parts*/) override {}
  bool prefers_bytes() const override { return false; }

  /// One cache line, so that a step waits for memory once for each row, and not for each state too.
  std::size_t widest_interleaved_row() const override { return 16; }

  GridOperations& grids() override { return grids_; }

  void dense(ConstMatrix weight, ConstMatrix input, const Ending& ending, Matrix output) override {
    const CpuOperation operation(clock_, Phase::forward);
    products_.multiply(weight, input, StoreSums{output.data, ending});
  }

  void embed(ConstMatrix table, const SourceView& ids, Pooling pooling, Matrix output) override {
    const CpuOperation operation(clock_, Phase::forward);
    tables_.embed(table, ids, pooling, output);
  }

  void finish(const Ending& ending, Matrix values) override {
    const CpuOperation operation(clock_, Phase::forward);
    apply(StoreSums{values.data, ending}, values);
  }

  void copy(Phase phase, ConstMatrix from, Write write, Matrix to) override {
    const CpuOperation operation(clock_, phase);
    if (from.column_stride == 1) return apply(writing(write, to.data), from);
    tasks_.run_stripes(from.rows, from.columns, [&](Stripe rows) {
      for (std::size_t row = rows.begin; row < rows.end; ++row) {
        for (std::size_t column = 0; column < from.columns; ++column) {
          float& value = *to.at(row, column);
          value = write == Write::add ? value + *from.at(row, column) : *from.at(row, column);
        }
      }
    });
  }

  void dropout(Phase phase, const DropoutMask& mask, ConstMatrix from, Write write,
               Matrix to) override {
    const CpuOperation operation(clock_, phase);
    apply(DropSums{to.data, mask, write}, from);
  }

  void loss(Loss loss, ConstMatrix outputs, const SourceView& targets, float scale,
            Matrix gradient) override {
    const CpuOperation operation(clock_, Phase::forward);
    LossTerms terms{.outputs = outputs,
                    .gradient = gradient,
                    .scale = scale,
                    .target_count = targets.values.size() / outputs.columns};
    for (; terms.example < outputs.columns; ++terms.example) {
      terms.targets = targets.values.data() + terms.example * terms.target_count;
      if (!targets.ids.empty()) terms.label = targets.ids[terms.example];
      const ExampleLoss result = loss_of_example(loss, terms);
      tally_ += {result.loss, result.is_correct ? 1U : 0U, 1};
    }
  }

  void activation_gradient(const Slope& slope, Matrix gradient) override {
    const CpuOperation operation(clock_, Phase::backward);
    apply(SlopeSums{gradient.data, slope}, gradient);
  }

  void dense_input_gradient(ConstMatrix weight, ConstMatrix output_gradient, const Slope& slope,
                            Write write, Matrix input_gradient) override {
    const CpuOperation operation(clock_, Phase::backward);
    Epilogue epilogue = writing(write, input_gradient.data);
    if (slope.activation != Activation::none) epilogue = SlopeSums{input_gradient.data, slope};
    products_.multiply(weight.transposed(), output_gradient, epilogue);
  }

  void dense_weight_gradient(ConstMatrix output_gradient, ConstMatrix input, Write write,
                             Matrix weight_gradient) override {
    const CpuOperation operation(clock_, Phase::backward);
    products_.multiply_gradient(output_gradient, input.transposed(),
                                writing(write, weight_gradient.data));
  }

  void dense_update(ConstMatrix output_gradient, ConstMatrix input, const UpdateRule& rule,
                    const Trainable& weight) override {
    CpuOperation operation(clock_, Phase::backward);
    operation.span.give_to_optimizer(products_.multiply_gradient(
        output_gradient, input.transposed(), ApplySums{rule, weight}, clock_.is_running()));
  }

  void bias_gradient(ConstMatrix output_gradient, Write write, float* gradient) override {
    const CpuOperation operation(clock_, Phase::backward);
    kernels_.sum_rows(output_gradient, write, gradient);
  }

  void embedding_gradient(ConstMatrix output_gradient, const SourceView& ids, Pooling pooling,
                          const RowGradient& gradient) override {
    const CpuOperation operation(clock_, Phase::backward);
    tables_.gradient(output_gradient, ids, pooling, gradient);
  }

  void merge_rows(const RowGradient& gradient) override {
    const CpuOperation operation(clock_, Phase::backward);
    tables_.merge(gradient);
  }

  void scatter_rows(const RowGradient& gradient, float* table) override {
    const CpuOperation operation(clock_, Phase::backward);
    const std::size_t width = gradient.width;
    for (std::size_t entry = 0; entry < gradient.count; ++entry) {
      if (gradient.rows[entry] == RowGradient::no_row) break;
      std::copy_n(gradient.values + entry * width, width, table + gradient.rows[entry] * width);
    }
  }

  void clip(std::span<const std::span<float>> gradients, double max_norm) override {
    const float factor = clipping_factor(sum_of_squares(gradients), max_norm);
    if (factor != 1) scale(gradients, factor);
  }

  double sum_of_squares(std::span<const std::span<float>> gradients) override {
    const CpuOperation operation(clock_, Phase::optimizer);
    double squares = 0;
    for (const std::span<float> gradient : gradients) squares += squares_in(gradient);
    return squares;
  }

  void scale(std::span<const std::span<float>> gradients, float factor) override {
    const CpuOperation operation(clock_, Phase::optimizer);
    for (const std::span<float> gradient : gradients) {
      tasks_.run_stripes(gradient.size(), 1, [&](Stripe places) {
        for (float& value : gradient.subspan(places.begin, places.size())) value *= factor;
      });
    }
  }

  void update(const UpdateRule& rule, const float* gradient, std::size_t count,
              const Trainable& trainable) override {
    const CpuOperation operation(clock_, Phase::optimizer);
    const Epilogue epilogue = ApplySums{rule, trainable};
    tasks_.run_stripes(count, 1, [&](Stripe places) {
      kernels_.finish(epilogue, ConstMatrix::row_major(gradient, 1, count), {0, 1}, places);
    });
  }

  void update_rows(const UpdateRule& rule, const RowGradient& gradient,
                   const Trainable& table) override {
    const CpuOperation operation(clock_, Phase::optimizer);
    tables_.update({rule, table}, gradient);
  }

  void embedding_update(ConstMatrix output_gradient, const SourceView& ids, Pooling pooling,
                        const RowGradient& room, const UpdateRule& rule,
                        const Trainable& table) override {
    {
      const CpuOperation operation(clock_, Phase::optimizer);
      if (tables_.try_update_by_bucket(output_gradient, ids, pooling, room.width, {rule, table})) {
        return;
      }
    }
    Backend::embedding_update(output_gradient, ids, pooling, room, rule, table);
  }

  Tally take_tally() override { return std::exchange(tally_, {}); }
  PhaseSeconds take_seconds() override { return clock_.take(); }
  void keep_times(bool wanted) override { clock_.set_wanted(wanted); }

 private:
  std::shared_ptr<void> allocate_elements(std::size_t count, std::size_t size) override {
    return allocate_zeros(count, size);
  }

  /// Treats a matrix as a product's sums.
  void apply(const Epilogue& epilogue, const ConstMatrix& values) {
    tasks_.run_stripes(values.rows, values.columns, [&](Stripe rows) {
      kernels_.finish(epilogue, values, rows, {0, values.columns});
    });
  }

  double squares_in(std::span<const float> values) {
    const std::size_t parts = parts_in(values.size(), elements_per_task);
    double* sums = partial_sums_.at_least(parts);
    tasks_.run(parts, values.size() >= fewest_shared_elements, [&](std::size_t part) {
      const Stripe places = part_of(values.size(), elements_per_task, part);
      sums[part] = kernels_.sum_of_squares(values.subspan(places.begin, places.size()));
    });
    return std::accumulate(sums, sums + parts, 0.0);
  }

  std::string name_;
  Kernels kernels_;
  TaskRunner tasks_;
  Multiplier products_{kernels_, tasks_};
  TableOperations tables_{kernels_, tasks_};
  GrowingArray<double> partial_sums_;
  PhaseClock clock_;
  CpuGrids grids_{kernels_, tasks_, clock_};
  Tally tally_;
};

}  // namespace

std::unique_ptr<Backend> make_cpu_backend(std::size_t threads, std::shared_ptr<TraceLog> trace,
                                          std::string name) {
  return std::make_unique<CpuBackend>(threads, std::move(trace), std::move(name), best_kernels());
}

std::unique_ptr<Backend> make_cpu_backend(std::size_t threads, const Kernels& kernels) {
  return std::make_unique<CpuBackend>(threads, nullptr, "cpu", kernels);
}

}  // namespace headrace::detail
