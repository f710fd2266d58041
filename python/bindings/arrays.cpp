// Tensors as NumPy arrays, and back.

#include <string_view>

#include <nanobind/ndarray.h>

#include "convert.h"
#include "records.h"

namespace headrace::python {
namespace {

nb::dlpack::dtype dlpack_type(DType dtype) {
  using Code = nb::dlpack::dtype_code;
  const char kind = to_string(dtype).front();
  const Code code = kind == 'f' ? Code::Float : kind == 'i' ? Code::Int : Code::UInt;
  return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * size_of(dtype)), 1};
}

/// From a code of the `struct` module, which a sign for the byte order may precede.
std::optional<DType> dtype_in(const Py_buffer& view) {
  const std::string_view format = view.format;
  const auto is_among = [&](std::string_view codes) {
    return format.size() <= 2 && codes.find(format.back()) != std::string_view::npos;
  };
  const char kind = is_among("fd") ? 'f' : is_among("bhilq") ? 'i' : is_among("BHILQ") ? 'u' : '?';
  for (const auto& [name, dtype] : Choices<DType>::all) {
    if (name.front() == kind && std::cmp_equal(size_of(dtype), view.itemsize)) return dtype;
  }
  return std::nullopt;
}

Tensor shared_tensor(nb::handle array, const char* name) {
  // It keeps the array alive, and from being resized.
  const nb::object memory = nb::steal(PyMemoryView_FromObject(array.ptr()));
  const char* expected = "an array of integers, float32 or float64";
  if (!memory.is_valid()) {
    PyErr_Clear();  // NumPy has no buffer for dates.
    fail_type(name, expected, array);
  }
  const Py_buffer& view = *PyMemoryView_GET_BUFFER(memory.ptr());
  const std::optional<DType> dtype = dtype_in(view);
  if (!dtype) fail_type(name, expected, array);
  if (PyBuffer_IsContiguous(&view, 'C') == 0) fail_type(name, "a row-major array", array);
  return {*dtype, Shape(view.shape, view.shape + view.ndim), {hold(memory), view.buf}};
}

nb::object ragged_array(const RaggedTensor& ragged) {
  // The shapes are a copy, so that no change to them can send C++ past the end of the values.
  return call(from_package("RaggedArray"),
              nb::make_tuple(to_python(ragged.values()), to_python(ragged.shapes().clone())));
}

}  // namespace

Tensor Convert<Tensor>::in(nb::handle value, const char* name) {
  return shared_tensor(value, name).clone();
}

nb::object Convert<Tensor>::out(const Tensor& value) {
  auto kept = std::make_unique<Tensor>(value);
  const nb::capsule owner(kept.get(),
                          [](void* tensor) noexcept { delete static_cast<Tensor*>(tensor); });
  Tensor& tensor = *kept.release();
  const std::vector<std::size_t> shape(tensor.shape().begin(), tensor.shape().end());
  // An empty tensor may have no address, which NumPy takes to mean that it should allocate.
  void* data = tensor.size() > 0 ? static_cast<void*>(tensor.bytes().data()) : &tensor;
  return nb::cast(nb::ndarray<nb::numpy>(data, shape.size(), shape.data(), owner, nullptr,
                                         dlpack_type(tensor.dtype())));
}

std::vector<Source> Convert<std::vector<Source>>::in(nb::handle value, const char* name) {
  std::vector<Source> sources;
  for (const auto [key, array] : entries_of(value, name)) {
    Source& source = sources.emplace_back(Source{from_python<std::string>(key, name)});
    const char* place = source.name.c_str();
    if (nb::isinstance(array, from_package("RaggedArray"))) {
      source.data = RaggedTensor(shared_tensor(array.attr("values"), place),
                                 from_python<Tensor>(array.attr("shapes"), place));
    } else {
      source.data = shared_tensor(array, place);
    }
  }
  return sources;
}

nb::object Convert<std::vector<Source>>::out(const std::vector<Source>& value) {
  nb::dict arrays;
  for (const auto& [name, data] : value) {
    const auto* dense = std::get_if<Tensor>(&data);
    arrays[to_python(name)] =
        dense != nullptr ? to_python(*dense) : ragged_array(std::get<RaggedTensor>(data));
  }
  return arrays;
}

}  // namespace headrace::python
