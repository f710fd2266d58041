#pragma once

#include <deque>
#include <utility>
#include <vector>

#include "training/backend/devices/devices.h"

namespace headrace::detail {

/// The CPU's back end, but for preferring bytes, which it looks up as `ByteFeatures` says.
class ByteBackend final : public Backend {
 public:
  /// `looked_up` counts the bytes.
  explicit ByteBackend(std::size_t& looked_up) : looked_up_(looked_up) {}

  bool prefers_bytes() const override { return true; }

  void load(std::span<BatchView> parts) override {
    values_.clear();
    for (BatchView& part : parts) {
      for (SourceView& source : part.inputs) {
        if (!source.as_bytes.bytes.empty()) source = {look_up(source.as_bytes)};
      }
    }
  }

  std::string device() const override { return cpu_->device(); }
  void upload_bytes(const void* from, std::size_t count, void* to) override {
    cpu_->upload_bytes(from, count, to);
  }
  void download_bytes(const void* from, std::size_t count, void* to) override {
    cpu_->download_bytes(from, count, to);
  }
  void copy_bytes(const void* from, std::size_t count, void* to) override {
    cpu_->copy_bytes(from, count, to);
  }
  void fill(float value, std::span<float> to) override { cpu_->fill(value, to); }
  void wait() override { cpu_->wait(); }
  GridOperations& grids() override { return cpu_->grids(); }
  void dense(ConstMatrix weight, ConstMatrix input, const Ending& ending, Matrix output) override {
    cpu_->dense(weight, input, ending, output);
  }
  void embed(ConstMatrix table, const SourceView& ids, Pooling pooling, Matrix output) override {
    cpu_->embed(table, ids, pooling, output);
  }
  void finish(const Ending& ending, Matrix values) override { cpu_->finish(ending, values); }
  void copy(Phase phase, ConstMatrix from, Write write, Matrix to) override {
    cpu_->copy(phase, from, write, to);
  }
  void dropout(Phase phase, const DropoutMask& mask, ConstMatrix from, Write write,
               Matrix to) override {
    cpu_->dropout(phase, mask, from, write, to);
  }
  void loss(Loss loss, ConstMatrix outputs, const SourceView& targets, float scale,
            Matrix gradient) override {
    cpu_->loss(loss, outputs, targets, scale, gradient);
  }
  void activation_gradient(const Slope& slope, Matrix gradient) override {
    cpu_->activation_gradient(slope, gradient);
  }
  void dense_input_gradient(ConstMatrix weight, ConstMatrix output_gradient, const Slope& slope,
                            Write write, Matrix input_gradient) override {
    cpu_->dense_input_gradient(weight, output_gradient, slope, write, input_gradient);
  }
  void dense_weight_gradient(ConstMatrix output_gradient, ConstMatrix input, Write write,
                             Matrix weight_gradient) override {
    cpu_->dense_weight_gradient(output_gradient, input, write, weight_gradient);
  }
  void dense_update(ConstMatrix output_gradient, ConstMatrix input, const UpdateRule& rule,
                    const Trainable& weight) override {
    cpu_->dense_update(output_gradient, input, rule, weight);
  }
  void bias_gradient(ConstMatrix output_gradient, Write write, float* gradient) override {
    cpu_->bias_gradient(output_gradient, write, gradient);
  }
  void embedding_gradient(ConstMatrix output_gradient, const SourceView& ids, Pooling pooling,
                          const RowGradient& gradient) override {
    cpu_->embedding_gradient(output_gradient, ids, pooling, gradient);
  }
  void merge_rows(const RowGradient& gradient) override { cpu_->merge_rows(gradient); }
  void scatter_rows(const RowGradient& gradient, float* table) override {
    cpu_->scatter_rows(gradient, table);
  }
  void clip(std::span<const std::span<float>> gradients, double max_norm) override {
    cpu_->clip(gradients, max_norm);
  }
  double sum_of_squares(std::span<const std::span<float>> gradients) override {
    return cpu_->sum_of_squares(gradients);
  }
  void scale(std::span<const std::span<float>> gradients, float factor) override {
    cpu_->scale(gradients, factor);
  }
  void update(const UpdateRule& rule, const float* gradient, std::size_t count,
              const Trainable& trainable) override {
    cpu_->update(rule, gradient, count, trainable);
  }
  void update_rows(const UpdateRule& rule, const RowGradient& gradient,
                   const Trainable& table) override {
    cpu_->update_rows(rule, gradient, table);
  }
  Tally take_tally() override { return cpu_->take_tally(); }
  PhaseSeconds take_seconds() override { return cpu_->take_seconds(); }
  void keep_times(bool wanted) override { cpu_->keep_times(wanted); }

 private:
  std::shared_ptr<void> allocate_elements(std::size_t count, std::size_t size) override {
    return cpu_->allocate<std::byte>(count * size);
  }

  std::span<const float> look_up(const ByteFeatures& features) {
    const auto& [bytes, tables, channel_run] = features;
    std::vector<float>& values = values_.emplace_back(bytes.size());
    for (std::size_t place = 0; place < bytes.size(); ++place) {
      const std::size_t channel = place / channel_run % (tables.size() / 256);
      values[place] = tables[256 * channel + bytes[place]];
    }
    looked_up_ += bytes.size();
    return values;
  }

  std::unique_ptr<Backend> cpu_ = make_backend("cpu", 1);
  std::deque<std::vector<float>> values_;
  std::size_t& looked_up_;
};

}  // namespace headrace::detail
