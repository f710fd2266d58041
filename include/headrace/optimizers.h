#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace headrace {

namespace detail {
struct Access;
struct OptimizerDescription;
}  // namespace detail

/// A way to move weights along their gradients, as an immutable handle. A `Trainer` holds the
/// state, so one optimizer can serve many.
///
/// The rules and the defaults are those of PyTorch's optimizers of the same names. FTRL has
/// TensorFlow's rule, but a default rate of its own. On a sparse table, a step leaves alone the
/// rows that its batch did not look up.
class Optimizer {
 protected:
  explicit Optimizer(std::shared_ptr<const detail::OptimizerDescription> impl);

 private:
  friend struct detail::Access;

  std::shared_ptr<const detail::OptimizerDescription> impl_;
};

struct SgdOptions {
  double learning_rate = 1e-3;
  double momentum = 0;
  /// This much of each weight is added to its gradient.
  double weight_decay = 0;
  /// Needs a momentum.
  bool nesterov = false;
};

/// Stochastic gradient descent, as `torch.optim.SGD`.
class Sgd : public Optimizer {
 public:
  explicit Sgd(const SgdOptions& options = {});
};

struct AdagradOptions {
  double learning_rate = 1e-2;
  /// What the sum of each weight's squared gradients starts at.
  double initial_accumulator = 0;
  double epsilon = 1e-10;
  /// This much of each weight is added to its gradient.
  double weight_decay = 0;
};

/// Divides each step by the root of the sum of that weight's squared gradients so far.
class Adagrad : public Optimizer {
 public:
  explicit Adagrad(const AdagradOptions& options = {});
};

struct RmsPropOptions {
  double learning_rate = 1e-2;
  /// How much of the averages each step keeps.
  double alpha = 0.99;
  double epsilon = 1e-8;
  /// This much of each weight is added to its gradient.
  double weight_decay = 0;
  double momentum = 0;
  /// Divides by the gradient's standard deviation, in place of its root mean square.
  bool centered = false;
};

/// Divides each step by the gradient's root mean square, as `torch.optim.RMSprop`.
class RmsProp : public Optimizer {
 public:
  explicit RmsProp(const RmsPropOptions& options = {});
};

struct AdamOptions {
  double learning_rate = 1e-3;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;
  /// This much of each weight is added to its gradient, before the averages are taken.
  double weight_decay = 0;
};

/// Adam, as `torch.optim.Adam`, or on a sparse table as `torch.optim.SparseAdam`.
class Adam : public Optimizer {
 public:
  explicit Adam(const AdamOptions& options = {});
};

struct AdamWOptions {
  double learning_rate = 1e-3;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;
  /// Each step takes this share, times the learning rate, off each weight.
  double weight_decay = 1e-2;
};

/// Adam with its weight decay apart from the gradient, as `torch.optim.AdamW`.
class AdamW : public Optimizer {
 public:
  explicit AdamW(const AdamWOptions& options = {});
};

struct FtrlOptions {
  double learning_rate = 0.1;
  /// Holds a weight at exactly zero until its gradients add up to more than this.
  double l1 = 0;
  double l2 = 0;
  /// Twice this much of each weight is added to its gradient, but not to the accumulator.
  double l2_shrinkage = 0;
  double beta = 0;
  /// A weight's own rate goes with this power of its accumulator; it is at most 0.
  double learning_rate_power = -0.5;
  /// What the sum of each weight's squared gradients starts at.
  double initial_accumulator = 0.1;
};

/// Follow the regularized leader, in its proximal form, as TensorFlow's `FtrlOptimizer`.
class Ftrl : public Optimizer {
 public:
  explicit Ftrl(const FtrlOptions& options = {});
};

/// Reads text such as "adam(learning_rate=1e-3)"; a mistake is a `UsageError` that shows its place.
/// Text also takes `lr`, `eps` and `lr_power` for `learning_rate`, `epsilon` and
/// `learning_rate_power`, and `to_string` prints those.
Optimizer parse_optimizer(std::string_view text);

/// Text that `parse_optimizer` reads back to an equal optimizer.
std::string to_string(const Optimizer& optimizer);

}  // namespace headrace
