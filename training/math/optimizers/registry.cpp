#include "training/math/optimizers/registry.h"

#include <array>

#include "src/base/core/access.h"
#include "training/math/optimizers/settings.h"
#include "training/math/text_names.h"

namespace headrace {
namespace detail {
namespace {

template <typename Rule>
std::shared_ptr<const OptimizerDescription> describe(typename Rule::Options options) {
  typename Rule::Options usual;
  check_settings(Rule::name, Rule::settings(options));
  OptimizerDescription description{
      .text = settings_text(Rule::name, Rule::settings(options), Rule::settings(usual)),
      .rule = [options](const UpdateStep& step) { return Rule(options, step); }};
  const Rule rule(options, {});
  for (std::size_t state = 0; state != rule.states(); ++state) {
    description.states.push_back({Rule::state_names[state], state == 0 ? rule.first_state() : 0});
  }
  return std::make_shared<const OptimizerDescription>(std::move(description));
}

template <typename Handle, typename Rule>
constexpr Builder<Optimizer> builder_of() {
  return {Rule::name, [](Arguments& arguments) -> Optimizer {
            typename Rule::Options options;
            read_settings(Rule::settings(options), arguments);
            return Handle(options);
          }};
}

constexpr std::array optimizer_builders = {
    builder_of<Sgd, SgdRule>(),         builder_of<Adagrad, AdagradRule>(),
    builder_of<RmsProp, RmsPropRule>(), builder_of<Adam, AdamRule>(),
    builder_of<AdamW, AdamWRule>(),     builder_of<Ftrl, FtrlRule<true>>(),
};

}  // namespace
}  // namespace detail

using detail::describe;

Optimizer::Optimizer(std::shared_ptr<const detail::OptimizerDescription> impl)
    : impl_(std::move(impl)) {}

Sgd::Sgd(const SgdOptions& options) : Optimizer(describe<detail::SgdRule>(options)) {
  if (options.nesterov && options.momentum == 0) {
    throw UsageError("sgd: nesterov needs a momentum, such as 0.9");
  }
}

Adagrad::Adagrad(const AdagradOptions& options)
    : Optimizer(describe<detail::AdagradRule>(options)) {}

RmsProp::RmsProp(const RmsPropOptions& options)
    : Optimizer(describe<detail::RmsPropRule>(options)) {}

Adam::Adam(const AdamOptions& options) : Optimizer(describe<detail::AdamRule>(options)) {}

AdamW::AdamW(const AdamWOptions& options) : Optimizer(describe<detail::AdamWRule>(options)) {}

Ftrl::Ftrl(const FtrlOptions& options)
    : Optimizer(options.learning_rate_power == -0.5 ? describe<detail::FtrlRule<true>>(options)
                                                    : describe<detail::FtrlRule<false>>(options)) {}

Optimizer parse_optimizer(std::string_view text) {
  const detail::CallText source{"optimizer", text};
  const detail::Call call = detail::with_known_names(detail::parse_call(source));
  return detail::build_call<Optimizer>(source, call, "optimizer", detail::optimizer_builders);
}

std::string to_string(const Optimizer& optimizer) {
  return detail::Access::impl(optimizer)->text;
}

}  // namespace headrace
