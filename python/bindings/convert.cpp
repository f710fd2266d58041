#include "convert.h"

#include "headrace/sizes.h"

namespace headrace::python {

void fail_type(const char* name, const char* expected, nb::handle value) {
  PyErr_Format(PyExc_TypeError, "%s: expected %s, got %.100R", name, expected, value.ptr());
  throw nb::python_error();
}

nb::object checked(PyObject* result) {
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

nb::object integer_within(nb::handle value, const char* name, std::int64_t least,
                          std::uint64_t most) {
  if (PyIndex_Check(value.ptr()) == 0) fail_type(name, "a whole number", value);
  nb::object number = checked(PyNumber_Index(value.ptr()));
  const bool is_low = number < nb::int_(least);
  if (!is_low && number <= nb::int_(most)) return number;
  const std::string limit =
      is_low ? "at least " + std::to_string(least) : "at most " + std::to_string(most);
  throw UsageError(std::string(name) + ": expected " + limit + ", got " + nb::str(number).c_str());
}

nb::list items_of(nb::handle values, const char* name) {
  if (!nb::hasattr(values, "__iter__")) fail_type(name, "a sequence", values);
  return nb::borrow<nb::list>(call(nb::handle(&PyList_Type), nb::make_tuple(values)));
}

nb::dict entries_of(nb::handle mapping, const char* name) {
  if (!nb::hasattr(mapping, "keys")) fail_type(name, "a dictionary", mapping);
  return nb::borrow<nb::dict>(call(nb::handle(&PyDict_Type), nb::make_tuple(mapping)));
}

nb::object field_of(nb::handle record, const char* field, const char* name) {
  if (nb::isinstance<nb::dict>(record)) return record[field];
  if (!nb::hasattr(record, field)) {
    fail_type(name, ("something with '" + std::string(field) + "'").c_str(), record);
  }
  return record.attr(field);
}

std::size_t size_from(nb::handle value, const char* name) {
  if (nb::isinstance<nb::str>(value))
    return parse_size(name, from_python<std::string>(value, name));
  if (PyIndex_Check(value.ptr()) == 0) {
    fail_type(name, "a whole number of bytes, or a size such as '64M'", value);
  }
  return from_python<std::size_t>(value, name);
}

nb::object in_pythons_words(const std::string& text) {
  return call(from_package("_wording").attr("in_python"), nb::make_tuple(to_python(text)));
}

bool Convert<bool>::in(nb::handle value, const char* name) {
  if (PyNumber_Check(value.ptr()) == 0) fail_type(name, "True or False", value);
  return static_cast<bool>(nb::bool_(value));
}

nb::object Convert<bool>::out(const bool& value) {
  return nb::bool_(value);
}

char Convert<char>::in(nb::handle value, const char* name) {
  const auto text = from_python<std::string>(value, name);
  if (text.size() != 1) fail_type(name, "one ASCII character", value);
  return text[0];
}

double Convert<double>::in(nb::handle value, const char* name) {
  if (PyNumber_Check(value.ptr()) == 0) fail_type(name, "a number", value);
  return PyFloat_AsDouble(checked(PyNumber_Float(value.ptr())).ptr());
}

nb::object Convert<double>::out(const double& value) {
  return nb::float_(value);
}

std::string Convert<std::string>::in(nb::handle value, const char* name) {
  if (!nb::isinstance<nb::str>(value)) fail_type(name, "a string", value);
  const auto bytes = nb::borrow<nb::bytes>(
      checked(PyUnicode_AsEncodedString(value.ptr(), "utf-8", "surrogateescape")));
  return {bytes.c_str(), bytes.size()};
}

nb::object Convert<std::string>::out(const std::string& value) {
  return checked(PyUnicode_DecodeUTF8(value.data(), std::ssize(value), "surrogateescape"));
}

std::filesystem::path Convert<std::filesystem::path>::in(nb::handle value, const char* /*name*/) {
  PyObject* bytes = nullptr;
  if (PyUnicode_FSConverter(value.ptr(), static_cast<void*>(&bytes)) == 0) throw nb::python_error();
  return nb::steal<nb::bytes>(bytes).c_str();
}

nb::object Convert<std::filesystem::path>::out(const std::filesystem::path& value) {
  return checked(PyUnicode_DecodeFSDefault(value.c_str()));
}

Bytes Convert<Bytes>::in(nb::handle value, const char* name) {
  if (!nb::isinstance<nb::bytes>(value)) fail_type(name, "bytes", value);
  const auto bytes = nb::borrow<nb::bytes>(value);
  return {{bytes.c_str(), bytes.size()}};
}

nb::object Convert<Bytes>::out(const Bytes& value) {
  return nb::bytes(value.value.data(), value.value.size());
}

}  // namespace headrace::python
