#pragma once

// C++ values to Python's and back, with the GIL held. nanobind's own casters can only say that a
// call's arguments do not fit; these name the option and what it should be.

#include <concepts>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "headrace/batch.h"
#include "headrace/error.h"
#include "interpreter.h"

namespace headrace::python {

/// Has `static T in(nb::handle, const char* name)`, `static nb::object out(const T&)`, or both.
template <typename T>
struct Convert;

template <typename T>
T from_python(nb::handle value, const char* name) {
  return Convert<T>::in(value, name);
}

template <typename T>
nb::object to_python(const T& value) {
  return Convert<T>::out(value);
}

/// Raises a `TypeError`.
[[noreturn]] void fail_type(const char* name, const char* expected, nb::handle value);

/// Takes over what one of CPython's functions returned, or throws its error.
nb::object checked(PyObject* result);

nb::object integer_within(nb::handle value, const char* name, std::int64_t least,
                          std::uint64_t most);
nb::list items_of(nb::handle values, const char* name);
nb::dict entries_of(nb::handle mapping, const char* name);

/// A dictionary's entry, or any other object's attribute.
nb::object field_of(nb::handle record, const char* field, const char* name);

/// A number of bytes, or text such as "64M".
std::size_t size_from(nb::handle value, const char* name);

/// The library's text, with Python's arguments in place of the command's flags.
nb::object in_pythons_words(const std::string& text);

/// Bytes that are not text.
struct Bytes {
  std::string value;
};

// These are defined in convert.cpp and arrays.cpp.
#define HEADRACE_CONVERT(Type)                            \
  template <>                                             \
  struct Convert<Type> {                                  \
    static Type in(nb::handle value, const char* name);   \
    static nb::object out(std::add_const_t<Type>& value); \
  }
HEADRACE_CONVERT(bool);
HEADRACE_CONVERT(char);
HEADRACE_CONVERT(double);
/// Bytes that are not UTF-8, as in some files' names, go as they do in `os.fsdecode`.
HEADRACE_CONVERT(std::string);
HEADRACE_CONVERT(std::filesystem::path);
HEADRACE_CONVERT(Bytes);
/// It comes in as a NumPy type, and goes out as its name.
HEADRACE_CONVERT(DType);
/// It comes in as a copy, and goes out as a NumPy array that shares it.
HEADRACE_CONVERT(Tensor);
/// A dictionary of arrays, which are shared both ways.
HEADRACE_CONVERT(std::vector<Source>);
#undef HEADRACE_CONVERT

template <std::integral T>
struct Convert<T> {
  static T in(nb::handle value, const char* name) {
    using Limits = std::numeric_limits<T>;
    return nb::cast<T>(integer_within(value, name, Limits::min(), Limits::max()));
  }
  static nb::object out(T value) { return nb::int_(value); }
};

template <typename T>
struct Convert<std::optional<T>> {
  static std::optional<T> in(nb::handle value, const char* name) {
    if (value.is_none()) return std::nullopt;
    return from_python<T>(value, name);
  }
  static nb::object out(const std::optional<T>& value) {
    return value ? to_python(*value) : nb::none();
  }
};

template <typename T>
struct Convert<std::vector<T>> {
  static std::vector<T> in(nb::handle values, const char* name) {
    // One name or path, and not its letters.
    if (nb::isinstance<nb::str>(values) || nb::hasattr(values, "__fspath__")) {
      return {from_python<T>(values, name)};
    }
    std::vector<T> result;
    for (const nb::handle item : items_of(values, name)) {
      result.push_back(from_python<T>(item, name));
    }
    return result;
  }
  static nb::object out(const std::vector<T>& values) {
    nb::list result;
    for (const T& value : values) result.append(to_python(value));
    if constexpr (std::same_as<std::vector<T>, Shape>) return nb::tuple(result);
    return result;
  }
};

template <typename T>
struct Convert<std::map<std::string, T>> {
  static std::map<std::string, T> in(nb::handle mapping, const char* name) {
    std::map<std::string, T> result;
    for (const auto [key, value] : entries_of(mapping, name)) {
      const auto word = from_python<std::string>(key, name);
      result.emplace(word, from_python<T>(value, word.c_str()));
    }
    return result;
  }
  static nb::object out(const std::map<std::string, T>& values) {
    nb::dict result;
    for (const auto& [key, value] : values) result[to_python(key)] = to_python(value);
    return result;
  }
};

template <typename... Parts>
struct Convert<std::tuple<Parts...>> {
  static nb::object out(const std::tuple<Parts...>& parts) {
    return std::apply([](const Parts&... part) { return nb::make_tuple(to_python(part)...); },
                      parts);
  }
};

/// Any thread without the GIL may call the result. It refers to the Python function only weakly,
/// because the garbage collector cannot see through C++, and so could not free a cycle otherwise.
template <typename Result, typename... Parameters>
struct Convert<std::function<Result(Parameters...)>> {
  static std::function<Result(Parameters...)> in(nb::handle function, const char* /*name*/) {
    if (function.is_none()) return {};
    const Held weak = hold(checked(PyWeakref_NewRef(function.ptr(), nullptr)));
    return [weak](Parameters... values) -> Result {
      const WithGil gil;
      const nb::object alive = call(weak.get(), nb::tuple());
      if (alive.is_none()) throw Cancelled("the function's owner is gone");
      try {
        const nb::object result = call(alive, nb::make_tuple(to_python(values)...));
        if constexpr (!std::is_void_v<Result>) return from_python<Result>(result, "the result");
      } catch (const nb::python_error& error) {
        throw PythonError(error, alive);
      }
    };
  }
};

/// For a cheap handle that has a class of its own in the module.
template <typename T>
struct ConvertHandle {
  static T in(nb::handle value, const char* name) {
    if (!nb::isinstance<T>(value)) fail_type(name, "one of Headrace's objects", value);
    return *nb::inst_ptr<T>(value);
  }
  static nb::object out(const T& value) { return nb::cast(value, nb::rv_policy::copy); }
};

}  // namespace headrace::python
