#pragma once

// The text of models, optimizers and schedules takes every name that C++ and Python use, in
// snake_case. For a few it also has a shorter name, which is the one that it prints, since
// checkpoints store that text and a resumed run compares it with its own.

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

#include "src/base/text/calls.h"

namespace headrace::detail {

struct TextName {
  std::string_view whole;
  std::string_view printed;
};

inline constexpr auto text_names = std::to_array<TextName>({
    {"learning_rate", "lr"},
    {"learning_rate_power", "lr_power"},
    {"epsilon", "eps"},
    {"rms_prop", "rmsprop"},
    {"adam_w", "adamw"},
    {"step_decay", "step"},
    {"cosine_decay", "cosine"},
    {"linear_model", "linear"},
    {"one_forward_one_backward", "1f1b"},
    {"zero_bubble", "zero-bubble"},
});

/// What text prints for an option, a class or an enumerator, given either of its names.
inline std::string printed_name(std::string_view name) {
  const auto* found = std::ranges::find(text_names, name, &TextName::whole);
  return std::string(found != text_names.end() ? found->printed : name);
}

/// `call` with the names that its reader knows: the printed one for itself, and the whole ones for
/// its arguments, so that an error names an option as C++ and Python do.
inline Call with_known_names(Call call) {
  call.name = printed_name(call.name);
  for (Argument& argument : call.arguments) {
    const auto* found = std::ranges::find(text_names, argument.name, &TextName::printed);
    if (found != text_names.end()) argument.name = found->whole;
  }
  return call;
}

}  // namespace headrace::detail
