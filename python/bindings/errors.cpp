// Turns C++ exceptions into Python's.

#include <exception>
#include <filesystem>
#include <string_view>

#include "convert.h"
#include "headrace/error.h"
#include "headrace/printable.h"
#include "module.h"

namespace headrace::python {
namespace {

const char* class_of(const Error& error) {
  if (dynamic_cast<const UsageError*>(&error) != nullptr) return "UsageError";
  if (dynamic_cast<const DataError*>(&error) != nullptr) return "DataError";
  if (dynamic_cast<const IoError*>(&error) != nullptr) return "IoError";
  return dynamic_cast<const Cancelled*>(&error) != nullptr ? "Cancelled" : "Error";
}

nb::object make_error(const char* kind, const std::string& message) {
  return call(from_package(kind), nb::make_tuple(in_pythons_words(message)));
}

/// What a user's function raised, with the library's account of the place as a note.
nb::object users_own(const PythonError& cause, std::string place) {
  // It would end the user's loop without a word.
  if (PyErr_GivenExceptionMatches(cause.exception().ptr(), PyExc_StopIteration) != 0) {
    nb::object error = make_error("DataError", printable_text(place));
    PyException_SetCause(error.ptr(), cause.exception().inc_ref().ptr());
    return error;
  }
  if (const std::string_view summary = cause.what(); place != summary) {
    if (place.ends_with(summary)) place.resize(place.size() - summary.size() - 2);
    call(from_package("_errors").attr("add_note"),
         nb::make_tuple(cause.exception(), to_python("in headrace: " + printable_text(place))));
  }
  return nb::borrow(cause.exception());
}

nb::object exception_for(const Error& error) {
  // A daemon thread whose loader was closed by the exit then ends in silence.
  if (is_exiting() && !is_main_thread()) return call(PyExc_SystemExit, nb::tuple());
  try {
    std::rethrow_if_nested(error);
  } catch (const PythonError& cause) {
    return users_own(cause, error.what());
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the message has its text.
  }
  return make_error(class_of(error), printable_text(error));
}

nb::object exception_for(const std::exception_ptr& thrown) {
  try {
    std::rethrow_exception(thrown);
  } catch (const PythonError& error) {
    return users_own(error, error.what());
  } catch (const Error& error) {
    return exception_for(error);
  } catch (const std::filesystem::filesystem_error& error) {
    return make_error("IoError", printable_text(error));
  }
}

}  // namespace

void bind_errors() {
  nb::register_exception_translator([](const std::exception_ptr& thrown, void* /*payload*/) {
    const nb::object exception = exception_for(thrown);
    PyErr_SetObject(exception.type().ptr(), exception.ptr());
  });
}

}  // namespace headrace::python
