#include "training/optimizers/registry.h"

#include <array>

#include "src/core/access.h"

namespace headrace {

using detail::Access;
using detail::OptimizerDescription;

namespace {

template <typename Rule>
std::shared_ptr<const OptimizerDescription> describe(const typename Rule::Options& options) {
  Rule::check(options);
  return std::make_shared<const OptimizerDescription>(OptimizerDescription{
      .text = detail::call_text(Rule::name, Rule::arguments(options)),
      .rule = [options](std::uint64_t step) { return Rule(options, step); },
  });
}

template <typename Rule>
Optimizer build(detail::Arguments& arguments) {
  return Access::make<Optimizer>(describe<Rule>(Rule::parse(arguments)));
}

template <typename... Rules>
constexpr auto builders_of(std::type_identity<std::variant<Rules...>> /*list*/) {
  return std::array{detail::Builder<Optimizer>{Rules::name, build<Rules>}...};
}

constexpr auto builders = builders_of(std::type_identity<detail::UpdateRule>());

}  // namespace

Optimizer::Optimizer(std::shared_ptr<const OptimizerDescription> impl) : impl_(std::move(impl)) {}

Sgd::Sgd(const SgdOptions& options) : Optimizer(describe<detail::SgdRule>(options)) {}
Adam::Adam(const AdamOptions& options) : Optimizer(describe<detail::AdamRule>(options)) {}

Optimizer parse_optimizer(std::string_view text) {
  const detail::CallText source{"optimizer", text};
  return detail::build_call<Optimizer>(source, detail::parse_call(source), "optimizer", builders);
}

std::string to_string(const Optimizer& optimizer) {
  return Access::impl(optimizer)->text;
}

}  // namespace headrace
