#include "transformers/registry.h"

#include <array>

namespace headrace {

Pipeline parse_pipeline(std::string_view text) {
#define HEADRACE_BUILDER(name) detail::Builder<Transformer>{#name, detail::build_##name},
  static constexpr std::array builders = {HEADRACE_TRANSFORMERS(HEADRACE_BUILDER)};
#undef HEADRACE_BUILDER

  const detail::CallText source{"pipeline", text};
  Pipeline pipeline;
  for (const detail::Call& call : detail::parse_calls(source)) {
    pipeline |= detail::build_call<Transformer>(source, call, "transformer", builders);
  }
  return pipeline;
}

}  // namespace headrace
