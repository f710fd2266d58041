#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "src/base/core/function_ref.h"
#include "training/backend/check/check.h"
#include "training/backend/check/draws.h"

namespace headrace::detail::check {

/// What a result should be, and how far rounding may take it from that.
struct Estimate {
  double value = 0;
  double tolerance = 0;
};

/// Adds in double, and allows for adding the same terms as floats, in any order.
class PlainSum {
 public:
  explicit PlainSum(double first = 0) { add(first); }

  void add(double term);
  Estimate estimate() const;

 private:
  double value_ = 0;
  double magnitude_ = 0;
  std::size_t terms_ = 0;
};

/// A row-major matrix in a back end's memory, with the values that it started from.
struct Operand {
  std::vector<float> values;
  Buffer buffer;
  Matrix matrix;

  float* data() const { return buffer.get(); }
  float at(std::size_t row, std::size_t column) const {
    return values[row * matrix.columns + column];
  }
};

/// Makes the inputs of one `KernelCheck`, the same on any machine, and keeps its outcome.
class Trial {
 public:
  using Expected = FunctionRef<Estimate(std::size_t row, std::size_t column)>;

  Trial(Backend& backend, CheckSize size) : backend_(backend), size_(size) {}

  Backend& backend() const { return backend_; }
  const KernelCheck& outcome() const { return outcome_; }

  /// An `Error` becomes the failure: which group a GPU crashed in is the first thing to know.
  KernelCheck run(std::string_view name, std::string_view ran_on, FunctionRef<void(Trial&)> group);

  template <typename Case>
  std::vector<Case> cases(std::initializer_list<Case> small,
                          std::initializer_list<Case> large) const {
    std::vector<Case> all = small;
    if (size_ == CheckSize::large) all.insert(all.end(), large);
    return all;
  }

  std::size_t below(std::size_t bound) { return draws_.below(bound); }
  std::vector<float> noise(std::size_t count, float low = -1, float high = 1);

  Operand operand(std::size_t rows, std::size_t columns, std::vector<float> values);
  Operand operand(std::size_t rows, std::size_t columns);
  std::shared_ptr<std::int64_t> upload(const std::vector<std::int64_t>& rows);

  /// Compares what the back end now holds.
  void expect(std::string_view what, const Operand& result, Expected expected);
  void expect(std::string_view what, double actual, Estimate expected);

 private:
  /// Whether this is the first to fail.
  bool is_first_failure(double actual, Estimate expected);
  void describe_failure(const std::string& what, double actual, Estimate expected);

  Backend& backend_;
  CheckSize size_;
  Draws draws_;
  KernelCheck outcome_;
};

/// What a result starts from.
inline double kept(Write write, float old_value) {
  return write == Write::add ? old_value : 0;
}

double plain_activation(Activation activation, double sum);

void check_transfers(Trial& trial);
void check_products(Trial& trial);
void check_activations(Trial& trial);
void check_copies(Trial& trial);
void check_patches(Trial& trial);
void check_norms(Trial& trial);
void check_axis_mlps(Trial& trial);
void check_losses(Trial& trial);
void check_embeddings(Trial& trial);
void check_merges(Trial& trial);
void check_clipping(Trial& trial);
void check_optimizers(Trial& trial);
void check_steps(Trial& trial);

}  // namespace headrace::detail::check
