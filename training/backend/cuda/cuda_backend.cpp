#include "training/backend/cuda/cuda_backend.h"

#include <algorithm>
#include <optional>
#include <utility>

#include <nvtx3/nvToolsExt.h>

#include "training/backend/cuda/axis_mlps.h"
#include "training/backend/cuda/clipper.h"
#include "training/backend/cuda/phase_events.h"
#include "training/backend/cuda/products.h"
#include "training/backend/cuda/row_merger.h"
#include "training/backend/cuda/tallies.h"
#include "training/backend/cuda/transfers.h"

namespace headrace::detail {
namespace gpu {
namespace {

/// A named range in NVIDIA's profilers, which costs next to nothing without one.
class ProfilerRange {
 public:
  explicit ProfilerRange(const char* name) { nvtxRangePushA(name); }
  ProfilerRange(const ProfilerRange&) = delete;
  ProfilerRange& operator=(const ProfilerRange&) = delete;
  ~ProfilerRange() { nvtxRangePop(); }
};

class CudaBackend final : public Backend, public GridOperations {
 public:
  /// Within the context's scope.
  CudaBackend(const Context& context, PhaseListener listener, bool tf32)
      : queue_(context), phases_(queue_, std::move(listener)), products_(queue_, tf32) {}

  std::string device() const override { return queue_.context().name(); }

  void upload_bytes(const void* from, std::size_t count, void* to) override {
    const Operation operation(*this, "upload", std::nullopt);
    staging_.upload(from, count, to);
  }

  void download_bytes(const void* from, std::size_t count, void* to) override {
    const Operation operation(*this, "download", std::nullopt);
    staging_.download(from, count, to);
  }

  void copy_bytes(const void* from, std::size_t count, void* to) override {
    const Operation operation(*this, "copy_bytes");
    queue_.copy(from, count, to, cudaMemcpyDeviceToDevice);
  }

  void fill(float value, std::span<float> to) override {
    const Operation operation(*this, "fill");
    queue_.launch(FillKernel{value, to.data(), to.size()});
  }

  void wait() override {
    const Operation operation(*this, "wait", std::nullopt);
    queue_.wait();
  }

  void load(std::span<BatchView> parts) override {
    const Operation operation(*this, "load", std::nullopt);
    batches_.load(parts);
  }

  bool prefers_bytes() const override { return true; }
  std::shared_ptr<BatchMemory> batch_memory() const override { return batches_.memory(); }

  void dense(ConstMatrix weight, ConstMatrix input, const Ending& ending, Matrix output) override {
    const Operation operation(*this, "dense", Phase::forward);
    products_.multiply(weight, input, Write::replace, output);
    if (ending.bias != nullptr || ending.activation != Activation::none) {
      queue_.launch(FinishKernel{ending, output});
    }
  }

  void embed(ConstMatrix table, const SourceView& ids, Pooling pooling, Matrix output) override {
    const Operation operation(*this, "embed", Phase::forward);
    const IdBags bags(ids, pooling, output.columns);
    if (pooling == Pooling::concat) {
      queue_.launch(GatherKernel{table, bags, output});
    } else {
      queue_.launch(PoolKernel{table, bags, output});
    }
  }

  void finish(const Ending& ending, Matrix values) override {
    const Operation operation(*this, "finish", Phase::forward);
    queue_.launch(FinishKernel{ending, values});
  }

  void copy(Phase phase, ConstMatrix from, Write write, Matrix to) override {
    const Operation operation(*this, "copy", phase);
    if (from.column_stride == 1) {
      queue_.launch(CopyKernel{from, write, to});
    } else {
      queue_.launch(TransposeKernel{from, write, to});
    }
  }

  void dropout(Phase phase, const DropoutMask& mask, ConstMatrix from, Write write,
               Matrix to) override {
    const Operation operation(*this, "dropout", phase);
    queue_.launch(DropoutKernel{mask, from, write, to});
  }

  void loss(Loss loss, ConstMatrix outputs, const SourceView& targets, float scale,
            Matrix gradient) override {
    const Operation operation(*this, "loss", Phase::forward);
    tallies_.add(loss, outputs, targets, scale, gradient);
  }

  void activation_gradient(const Slope& slope, Matrix gradient) override {
    const Operation operation(*this, "activation_gradient", Phase::backward);
    apply_slope(slope, gradient);
  }

  void dense_input_gradient(ConstMatrix weight, ConstMatrix output_gradient, const Slope& slope,
                            Write write, Matrix input_gradient) override {
    const Operation operation(*this, "dense_input_gradient", Phase::backward);
    products_.multiply(weight.transposed(), output_gradient, write, input_gradient);
    apply_slope(slope, input_gradient);
  }

  void dense_weight_gradient(ConstMatrix output_gradient, ConstMatrix input, Write write,
                             Matrix weight_gradient) override {
    const Operation operation(*this, "dense_weight_gradient", Phase::backward);
    products_.multiply(output_gradient, input.transposed(), write, weight_gradient);
  }

  void dense_update(ConstMatrix output_gradient, ConstMatrix input, const UpdateRule& rule,
                    const Trainable& weight) override {
    const Operation operation(*this, "dense_update");
    const std::size_t count = output_gradient.rows * input.rows;
    float* gradient = weight_gradient_.at_least(queue_.context(), count);
    dense_weight_gradient(output_gradient, input, Write::replace,
                          Matrix::row_major(gradient, output_gradient.rows, input.rows));
    update(rule, gradient, count, weight);
  }

  void bias_gradient(ConstMatrix output_gradient, Write write, float* gradient) override {
    const Operation operation(*this, "bias_gradient", Phase::backward);
    queue_.launch(BiasGradientKernel{output_gradient, write, gradient});
  }

  GridOperations& grids() override { return *this; }

  void cut_patches(const PatchCut& cut, ConstMatrix images, Matrix output) override {
    const Operation operation(*this, "cut_patches", Phase::forward);
    queue_.launch(CutPatchesKernel{cut, images, output});
  }

  void axis_mlp(const AxisMlp& mlp, ConstMatrix input, float* output) override {
    const Operation operation(*this, "axis_mlp", Phase::forward);
    axis_mlps_.forward(mlp, input, output);
  }

  void axis_mlp_gradients(const AxisMlp& mlp, ConstMatrix input, const float* from,
                          const AxisMlpGradients& to) override {
    const Operation operation(*this, "axis_mlp_gradients", Phase::backward);
    axis_mlps_.backward(mlp, input, from, to);
  }

  void layer_norm(const LayerNorm& norm, ConstMatrix input, float* output) override {
    const Operation operation(*this, "layer_norm", Phase::forward);
    queue_.launch(LayerNormKernel{norm, input, output});
  }

  void layer_norm_gradients(const LayerNorm& norm, ConstMatrix input, const float* from,
                            const NormGradients& to) override {
    const Operation operation(*this, "layer_norm_gradients", Phase::backward);
    axis_mlps_.carry_through_norm(norm, input, from, nullptr, to);
  }

  void batch_norm(const BatchNorm& norm, ConstMatrix input, float* output) override {
    const Operation operation(*this, "batch_norm", Phase::forward);
    queue_.launch(BatchNormKernel{norm, input, output});
  }

  void batch_norm_gradients(const BatchNorm& norm, ConstMatrix input, const float* from,
                            const BatchNormGradients& to) override {
    const Operation operation(*this, "batch_norm_gradients", Phase::backward);
    queue_.launch(BatchNormGradientsKernel{norm, input, from, to});
  }

  void mean_pool(std::size_t patches, const float* input, Matrix output) override {
    const Operation operation(*this, "mean_pool", Phase::forward);
    const auto by_patch = ConstMatrix::row_major(input, patches, output.rows * output.columns);
    queue_.launch(SumColumnsKernel{by_patch, 1.0F / patches, {output.data}});
  }

  void mean_pool_gradients(std::size_t patches, ConstMatrix from, GradientPlace to) override {
    const Operation operation(*this, "mean_pool_gradients", Phase::backward);
    queue_.launch(SpreadKernel{from.data, from.rows * from.columns, patches, 1.0F / patches, to});
  }

  void embedding_gradient(ConstMatrix output_gradient, const SourceView& ids, Pooling pooling,
                          const RowGradient& gradient) override {
    const Operation operation(*this, "embedding_gradient", Phase::backward);
    const IdBags bags(ids, pooling, output_gradient.columns);
    if (pooling == Pooling::concat) {
      queue_.launch(GatherGradientKernel{output_gradient, bags, gradient});
    } else {
      queue_.launch(PoolGradientKernel{output_gradient, bags, gradient});
    }
  }

  void merge_rows(const RowGradient& gradient) override {
    const Operation operation(*this, "merge_rows", Phase::backward);
    // The rows' table is one of this back end's arrays.
    merger_.merge(gradient, largest_bytes_ / (gradient.width * sizeof(float)));
  }

  void scatter_rows(const RowGradient& gradient, float* table) override {
    const Operation operation(*this, "scatter_rows", Phase::backward);
    queue_.launch(ScatterRowsKernel{gradient, table});
  }

  void clip(std::span<const std::span<float>> gradients, double max_norm) override {
    const Operation operation(*this, "clip", Phase::optimizer);
    clipper_.clip(gradients, max_norm);
  }

  double sum_of_squares(std::span<const std::span<float>> gradients) override {
    const Operation operation(*this, "sum_of_squares", Phase::optimizer);
    return clipper_.sum_of_squares(gradients);
  }

  void scale(std::span<const std::span<float>> gradients, float factor) override {
    const Operation operation(*this, "scale", Phase::optimizer);
    clipper_.scale(gradients, factor);
  }

  void update(const UpdateRule& rule, const float* gradient, std::size_t count,
              const Trainable& trainable) override {
    const Operation operation(*this, "update", Phase::optimizer);
    const auto launch = [&]<typename Rule>(const Rule& chosen) {
      queue_.launch(UpdateKernel<Rule>{chosen, gradient, count, trainable, tallies_.is_halted()});
    };
    std::visit(launch, rule);
  }

  void update_rows(const UpdateRule& rule, const RowGradient& gradient,
                   const Trainable& table) override {
    const Operation operation(*this, "update_rows", Phase::optimizer);
    const auto launch = [&]<typename Rule>(const Rule& chosen) {
      queue_.launch(UpdateRowsKernel<Rule>{chosen, gradient, table, tallies_.is_halted()});
    };
    std::visit(launch, rule);
  }

  Tally take_tally() override {
    const Context::Scope scope(queue_.context());
    return tallies_.take();
  }

  PhaseSeconds take_seconds() override {
    const Context::Scope scope(queue_.context());
    return phases_.take();
  }

  void keep_times(bool wanted) override { phases_.set_wanted(wanted); }

 private:
  /// What each operation holds while it queues its work.
  struct Operation {
    /// Its time goes to whichever phase came before.
    Operation(CudaBackend& backend, const char* name)
        : scope(backend.queue_.context()), range(name) {}

    Operation(CudaBackend& backend, const char* name, std::optional<Phase> phase)
        : Operation(backend, name) {
      backend.phases_.enter(phase);
    }

    Context::Scope scope;
    ProfilerRange range;
  };

  std::shared_ptr<void> allocate_elements(std::size_t count, std::size_t size) override {
    const Operation operation(*this, "allocate");
    const std::size_t bytes = Context::bytes_in(count, size);
    std::shared_ptr<void> memory = queue_.context().allocate<std::byte>(bytes);
    queue_.zero(memory.get(), bytes);
    largest_bytes_ = std::max(largest_bytes_, bytes);
    return memory;
  }

  void apply_slope(const Slope& slope, Matrix gradient) const {
    if (slope.activation == Activation::none) return;
    queue_.launch(SlopeKernel{slope, gradient.data, gradient.rows * gradient.columns});
  }

  WorkQueue queue_;
  PhaseEvents phases_;
  Products products_;
  AxisMlps axis_mlps_{queue_, products_};
  BatchTransfers batches_{queue_};
  Staging staging_{queue_};
  Tallies tallies_{queue_};
  RowMerger merger_{queue_};
  Clipper clipper_{queue_};
  /// One serves every layer, since each is applied before the next is computed.
  Scratch<float> weight_gradient_;
  std::size_t largest_bytes_ = 0;
};

}  // namespace
}  // namespace gpu

std::unique_ptr<Backend> make_cuda_backend(int number, PhaseListener listener, bool tf32) {
  const gpu::Context context(number);
  const gpu::Context::Scope scope(context);
  return std::make_unique<gpu::CudaBackend>(context, std::move(listener), tf32);
}

}  // namespace headrace::detail
