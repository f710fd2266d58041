#pragma once

// Adds a C++ function to the module or to one of its classes. Its arguments and its result are
// converted with the GIL held, so the function itself never touches Python.

#include <array>
#include <tuple>
#include <type_traits>
#include <utility>

#include "records.h"
#include "stateful.h"

namespace headrace {
class Ranks;
class SavedRun;
class Trainer;
}  // namespace headrace

namespace headrace::python {

enum class Runs {
  /// For what is quick and takes no lock: getting the GIL back can take milliseconds.
  with_gil,
  without_gil,
  /// For what is slow and has no wait that could obey Ctrl-C; see `run_abandonably`.
  abandonably,
};

template <typename T>
concept ServesOneThread = std::same_as<T, Loader> || std::same_as<T, Trainer> ||
                          std::same_as<T, Ranks> || std::same_as<T, SavedRun>;

/// The parameters' names, for errors.
template <typename... Parameters>
using Names = std::array<const char*, sizeof...(Parameters)>;

struct Given {
  nb::handle value;
  const char* name;
};

/// Holds a converted argument during its call.
template <typename Parameter, typename T = std::remove_cvref_t<Parameter>>
class Argument {
 public:
  explicit Argument(Given given) : value_(from_python<T>(given.value, given.name)) {}
  const T& get() const { return value_; }

 private:
  T value_;
};

template <typename Parameter, ServesOneThread T>
class Argument<Parameter, T> {
 public:
  explicit Argument(Given given) : turn_(own_of<T>(given.value, given.name), may_nest) {}
  T& get() const { return *static_cast<T*>(turn_.object()); }

 private:
  // A trainer calls back between steps, and a loader in the middle of a delivery.
  static constexpr bool may_nest = !std::same_as<Parameter, Loader&>;

  Stateful::Turn turn_;
};

template <Runs runs, typename Result, typename... Parameters>
nb::object invoke(Result (*function)(Parameters...),
                  const std::tuple<Argument<Parameters>...>& arguments) {
  const auto apply = [function](const std::tuple<Argument<Parameters>...>& held) -> Result {
    return std::apply([&](const auto&... each) -> Result { return function(each.get()...); }, held);
  };
  const auto run = [&]() -> Result {
    if constexpr (runs == Runs::with_gil) {
      return apply(arguments);
    } else if constexpr (runs == Runs::without_gil) {
      const WithoutGil released;
      return apply(arguments);
    } else {
      const auto result = std::make_shared<std::optional<Result>>();
      run_abandonably([=] { result->emplace(apply(arguments)); });
      return std::move(**result);
    }
  };
  if constexpr (std::is_void_v<Result>) {
    run();
    return nb::none();
  } else if constexpr (std::same_as<Result, Loader>) {
    return nb::cast(Own<Loader>(run()));
  } else if constexpr (std::same_as<Result, Trainer>) {
    return nb::cast(Own<Result>("trainer", run()));
  } else if constexpr (std::same_as<Result, SavedRun>) {
    return nb::cast(Own<Result>("saved run", run()));
  } else {
    return to_python(run());
  }
}

/// In a class, it becomes a method, whose first argument is the object.
void add_function(nb::handle scope, const char* name, std::size_t parameters,
                  std::function<nb::object(const nb::tuple&)> function);

template <Runs runs, typename Result, typename... Parameters>
void define_function(nb::handle scope, const char* name, const Names<Parameters...>& names,
                     Result (*function)(Parameters...)) {
  add_function(scope, name, names.size(), [=](const nb::tuple& values) {
    return [&]<std::size_t... index>(std::index_sequence<index...>) {
      using Arguments = std::tuple<Argument<Parameters>...>;
      return invoke<runs>(function, Arguments(Given{values[index], names[index]}...));
    }(std::index_sequence_for<Parameters...>());
  });
}

/// `function` is a function or a lambda without captures.
template <Runs runs = Runs::without_gil, std::size_t count, typename Function>
void define(nb::handle scope, const char* name, const char* const (&names)[count],
            Function function) {
  define_function<runs>(scope, name, std::to_array(names), +function);
}

/// For a method without further arguments.
template <Runs runs = Runs::without_gil, typename Function>
void define(nb::handle scope, const char* name, Function function) {
  define<runs>(scope, name, {"self"}, function);
}

}  // namespace headrace::python
