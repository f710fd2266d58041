#pragma once

#include <memory>
#include <string>
#include <string_view>

// The rules and the defaults are those of PyTorch's optimizers of the same names.

namespace headrace {

namespace detail {
struct Access;
struct OptimizerDescription;
}  // namespace detail

/// A way to move weights along their gradients, as an immutable handle. A `Trainer` holds the
/// state, so one optimizer can serve many.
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

class Sgd : public Optimizer {
 public:
  explicit Sgd(const SgdOptions& options = {});
};

struct AdamOptions {
  double learning_rate = 1e-3;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;
  /// This much of each weight is added to its gradient, before the averages are taken.
  double weight_decay = 0;
};

class Adam : public Optimizer {
 public:
  explicit Adam(const AdamOptions& options = {});
};

/// Reads text such as "adam(lr=1e-3)"; a mistake is a `UsageError` that shows its place.
Optimizer parse_optimizer(std::string_view text);

/// Text that `parse_optimizer` reads back to an equal optimizer.
std::string to_string(const Optimizer& optimizer);

}  // namespace headrace
