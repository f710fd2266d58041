#include "headrace/batch_transformers.h"
#include "src/base/core/faults.h"
#include "src/stream/batch_operations.h"

namespace headrace {
namespace detail {
namespace {

using Predicate = std::function<bool(const Example&)>;

class FilterGate final : public Gate {
 public:
  FilterGate(Predicate keep, const FilterOptions& options)
      : Gate(options.name, options.which_sources), keep_(std::move(keep)) {
    if (!keep_) fail<UsageError>("{}: the function is empty", name());
  }

  bool passes(const Example& sources, const Reader& reader, std::size_t index) const override {
    try {
      return keep_(sources);
    } catch (...) {
      fail_in_user_code(fmt::format("{}: {}", name(), reader.origin(index)));
    }
  }

 private:
  Predicate keep_;
};

}  // namespace
}  // namespace detail

Filter::Filter(detail::Predicate keep, const FilterOptions& options)
    : Transformer(std::make_shared<detail::FilterGate>(std::move(keep), options)) {}

}  // namespace headrace
