#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace headrace {

namespace detail {
struct Access;
struct Graph;
}  // namespace detail

/// A network's layers, as an immutable handle. It has no weights: a `Trainer` holds those, and
/// takes the widths of the input and the output from the data.
class Model {
 protected:
  explicit Model(std::shared_ptr<const detail::Graph> impl);

 private:
  friend struct detail::Access;

  std::shared_ptr<const detail::Graph> impl_;
};

/// One dense layer from the features to the output.
class LinearModel : public Model {
 public:
  LinearModel();
};

/// A dense layer and a ReLU for each hidden width, and then a dense layer to the output.
class Mlp : public Model {
 public:
  explicit Mlp(const std::vector<int>& hidden_widths);
};

/// Reads "linear" or text such as "mlp(512, 256)"; a mistake is a `UsageError` that shows its
/// place.
Model parse_model(std::string_view text);

/// Text that `parse_model` reads back to an equal model.
std::string to_string(const Model& model);

}  // namespace headrace
