#include "training/backend/check/bare_network.h"

#include <cmath>
#include <utility>

namespace headrace::detail::check {

BareBatch::BareBatch(Trial& trial, const BareShape& shape)
    : features(trial.noise(shape.widths.size() > 1 ? shape.examples * shape.widths[0] : 0, 0, 1)),
      ids(shape.examples * shape.ids_an_example),
      labels(shape.examples) {
  for (std::int64_t& id : ids) id = trial.below(shape.table_rows);
  for (std::int64_t& label : labels) label = trial.below(shape.classes());
}

BareNetwork::BareNetwork(Trial& trial, BareShape shape)
    : trial_(trial),
      shape_(std::move(shape)),
      view_{shape_.examples, {{}, {}}},
      table_output_(trial.operand(shape_.classes(), shape_.examples)),
      loss_gradient_(trial.operand(shape_.classes(), shape_.examples)) {
  const auto drawn = [&](std::size_t rows, std::size_t columns, float bound) {
    return trial.operand(rows, columns, trial.noise(rows * columns, -bound, bound));
  };
  const AdamRule adam({}, {.number = 100});
  for (std::size_t layer = 1; layer < shape_.widths.size(); ++layer) {
    const std::size_t inputs = shape_.widths[layer - 1];
    const std::size_t outputs = shape_.widths[layer];
    const float bound = 1 / std::sqrt(inputs);
    const bool is_last = layer + 1 == shape_.widths.size();
    layers_.push_back({{trial, adam, drawn(outputs, inputs, bound)},
                       {trial, adam, drawn(outputs, 1, bound)},
                       trial.operand(outputs, shape_.examples),
                       is_last ? loss_gradient_ : trial.operand(outputs, shape_.examples),
                       trial.backend().allocate(outputs)});
  }
  if (shape_.table_rows == 0) return;
  table_.emplace(trial, AdagradRule({.learning_rate = 0.1}, {}),
                 drawn(shape_.table_rows, shape_.classes(), 0.1F));
  const std::size_t ids = shape_.examples * shape_.ids_an_example;
  row_values_ = trial.backend().allocate(ids * shape_.classes());
  row_numbers_ = trial.backend().allocate<std::int64_t>(ids);
}

void BareNetwork::step(const BareBatch& batch) {
  Backend& backend = trial_.backend();
  view_.inputs[0] = {.values = batch.features};
  view_.inputs[1] = {.ids = batch.ids};
  view_.targets = {.ids = batch.labels};
  backend.load({&view_, 1});
  backend.loss(Loss::cross_entropy, forward(), view_.targets, 1.0F / shape_.examples,
               loss_gradient_.matrix);
  for (std::size_t place = layers_.size(); place-- > 0;) {
    const BareLayer& layer = layers_[place];
    const Matrix gradient = layer.output_gradient.matrix;
    if (place > 0) {
      const BareLayer& before = layers_[place - 1];
      backend.dense_input_gradient(layer.weight.weights().matrix, gradient,
                                   {Activation::relu, before.output.data()}, Write::replace,
                                   before.output_gradient.matrix);
    }
    backend.bias_gradient(gradient, Write::replace, layer.bias_gradient.get());
    backend.dense_update(gradient, input_of(place), layer.weight.rule(), layer.weight.trainable());
    backend.update(layer.bias.rule(), layer.bias_gradient.get(), gradient.rows,
                   layer.bias.trainable());
  }
  if (table_) step_table(loss_gradient_.matrix);
}

void BareNetwork::expect_alike() const {
  for (const BareLayer& layer : layers_) {
    layer.weight.expect_alike(trial_, "a trained weight or its state");
    layer.bias.expect_alike(trial_, "a trained bias or its state");
  }
  if (table_) table_->expect_alike(trial_, "a trained table or its state");
}

ConstMatrix BareNetwork::input_of(std::size_t layer) const {
  if (layer > 0) return layers_[layer - 1].output.matrix;
  const float* features = view_.inputs[0].values.data();
  return ConstMatrix::row_major(features, shape_.examples, shape_.widths[0]).transposed();
}

Matrix BareNetwork::forward() {
  Backend& backend = trial_.backend();
  for (std::size_t place = 0; place < layers_.size(); ++place) {
    const BareLayer& layer = layers_[place];
    const Activation activation = place + 1 < layers_.size() ? Activation::relu : Activation::none;
    backend.dense(layer.weight.weights().matrix, input_of(place),
                  {layer.bias.weights().data(), activation}, layer.output.matrix);
  }
  if (!table_) return layers_.back().output.matrix;
  backend.embed(table_->weights().matrix, view_.inputs[1], Pooling::sum, table_output_.matrix);
  if (!layers_.empty()) {
    backend.copy(Phase::forward, layers_.back().output.matrix, Write::add, table_output_.matrix);
  }
  return table_output_.matrix;
}

void BareNetwork::step_table(ConstMatrix output_gradient) {
  Backend& backend = trial_.backend();
  const SourceView& ids = view_.inputs[1];
  const RowGradient rows{row_numbers_.get(), row_values_.get(), ids.ids.size(), shape_.classes()};
  backend.embedding_gradient(output_gradient, ids, Pooling::sum, rows);
  backend.merge_rows(rows);
  backend.update_rows(table_->rule(), rows, table_->trainable());
}

}  // namespace headrace::detail::check
