#pragma once

// A transformer's operation declares its options in `static OptionTable table(...)`, which takes a
// reference to each of its constructor's arguments. Their defaults are those of their types, and so
// those of the public struct.

#include <functional>
#include <memory>
#include <string_view>
#include <tuple>
#include <vector>

#include "headrace/pipeline.h"
#include "src/base/core/access.h"
#include "src/stream/operation.h"
#include "transformers/common/option_table.h"

namespace headrace::detail {

/// One way to call a transformer in text.
struct CallForm {
  std::function<Pipeline(Arguments& arguments)> read;
  std::function<std::vector<OptionDescription>()> describe;
};

/// The headings of the reference, in their order.
enum class Group {
  resizing,
  crops,
  flips_and_padding,
  warps,
  color,
  blur_and_erasing,
  policies,
  values,
  branches,
  batches,
  sources,
  tables,
  recipes
};

/// What users read about a transformer: in its Python docstring, in the reference and from
/// `headrace transformers`. `TransformerDescription` explains each member.
struct Documentation {
  std::string_view class_name;
  Group group;
  std::string_view summary;
  std::string_view details;
  std::string_view example;
  std::string_view picture{};
};

/// What the registry knows of a transformer, besides its name.
struct Declaration {
  Documentation documentation;
  std::vector<CallForm> forms;
  /// Needed where there are several forms.
  CallForm (*choose_form)(const Arguments& arguments) = nullptr;
};

/// Reads text into the variables that `table` takes, and passes them to `make`.
template <typename... Variables, typename Make>
CallForm form_of(OptionTable (*table)(Variables&...), Make make) {
  const auto read = [=](Arguments& arguments) -> Pipeline {
    std::tuple<Variables...> variables{};
    read_options(std::apply(table, variables), arguments);
    return std::apply(make, variables);
  };
  const auto describe = [=] {
    std::tuple<Variables...> defaults{};
    return describe_options(std::apply(table, defaults));
  };
  return {read, describe};
}

/// The call to `name` that a table prints for these values of its variables.
template <typename... Variables>
std::string table_text(std::string_view name, OptionTable (*table)(Variables&...),
                       const Variables&... variables) {
  std::tuple<Variables...> values{variables...};
  std::tuple<Variables...> defaults{};
  return options_text(name, std::apply(table, values), std::apply(table, defaults));
}

/// Constructs an operation, and gives it the text that its table prints.
template <typename Made, typename... Variables>
std::shared_ptr<const Operation> make_operation(const Variables&... variables) {
  const auto operation = std::make_shared<Made>(variables...);
  operation->set_text(table_text(operation->name(), Made::table, variables...));
  return operation;
}

template <typename Made>
CallForm form_of() {
  return form_of(Made::table, [](const auto&... variables) {
    return Access::make<Transformer>(make_operation<Made>(variables...));
  });
}

/// Declares a transformer that has one form.
template <typename Made>
Declaration declare(const Documentation& documentation) {
  return {documentation, {form_of<Made>()}};
}

}  // namespace headrace::detail
