// Tensors as NumPy arrays, and back.

#include <string_view>

#include <nanobind/ndarray.h>

#include "define.h"
#include "module.h"
#include "stable_abi.h"

namespace headrace::python {
namespace {

using TypeCode = nb::dlpack::dtype_code;

struct ElementType {
  DType dtype;
  TypeCode code;
  /// The codes of the `struct` module that stand for this kind of number, at any size.
  std::string_view letters;
};

/// In the order of `DType`'s values.
constexpr auto element_types = std::to_array<ElementType>({
    {DType::uint8, TypeCode::UInt, "BHILQ"},
    {DType::int8, TypeCode::Int, "bhilq"},
    {DType::uint16, TypeCode::UInt, "BHILQ"},
    {DType::int16, TypeCode::Int, "bhilq"},
    {DType::uint32, TypeCode::UInt, "BHILQ"},
    {DType::int32, TypeCode::Int, "bhilq"},
    {DType::uint64, TypeCode::UInt, "BHILQ"},
    {DType::int64, TypeCode::Int, "bhilq"},
    {DType::float32, TypeCode::Float, "f"},
    {DType::float64, TypeCode::Float, "d"},
    {DType::float16, TypeCode::Float, "e"},
    {DType::bfloat16, TypeCode::Bfloat, ""},
    {DType::boolean, TypeCode::Bool, "?"},
});

/// An array that shares the tensor's elements, and takes them to be of the type `shown`.
template <typename... Framework>
nb::object shared_array(const Tensor& value, DType shown) {
  auto kept = std::make_unique<Tensor>(value);
  const nb::capsule owner(kept.get(),
                          [](void* tensor) noexcept { delete static_cast<Tensor*>(tensor); });
  Tensor& tensor = *kept.release();
  const std::vector<std::size_t> shape(tensor.shape().begin(), tensor.shape().end());
  // An empty tensor may have no address, which NumPy takes to mean that it should allocate.
  void* data = tensor.size() > 0 ? static_cast<void*>(tensor.bytes().data()) : &tensor;
  const TypeCode code = element_types.at(static_cast<std::size_t>(shown)).code;
  const nb::dlpack::dtype type{static_cast<std::uint8_t>(code),
                               static_cast<std::uint8_t>(8 * size_of(shown)), 1};
  return nb::cast(
      nb::ndarray<Framework...>(data, shape.size(), shape.data(), owner, nullptr, type));
}

/// From a code of the `struct` module, which a sign for the byte order may precede.
std::optional<DType> dtype_in(const Py_buffer& view) {
  const std::string_view format = view.format;
  if (format.size() > 2) return std::nullopt;
  for (const ElementType& type : element_types) {
    const bool is_of_kind = type.letters.find(format.back()) != std::string_view::npos;
    if (is_of_kind && std::cmp_equal(size_of(type.dtype), view.itemsize)) return type.dtype;
  }
  return std::nullopt;
}

/// The package's module that makes up for NumPy's lack of bfloat16.
nb::object from_dtypes(const char* name) {
  return from_package("_dtypes").attr(name);
}

/// Nothing if the array has no buffer of one of the library's types.
std::optional<Tensor> tensor_over_buffer(nb::handle array, const char* name) {
  // It keeps the array alive, and from being resized.
  const nb::object memory = nb::steal(PyMemoryView_FromObject(array.ptr()));
  if (!memory.is_valid()) {
    PyErr_Clear();  // NumPy has no buffer for dates, nor for the types of other packages.
    return std::nullopt;
  }
  const Py_buffer view = buffer_of(memory);
  const std::optional<DType> dtype = dtype_in(view);
  if (!dtype) return std::nullopt;
  if (PyBuffer_IsContiguous(&view, 'C') == 0) fail_type(name, "a row-major array", array);
  return Tensor(*dtype, Shape(view.shape, view.shape + view.ndim), {hold(memory), view.buf});
}

Tensor shared_tensor(nb::handle array, const char* name) {
  if (const std::optional<Tensor> tensor = tensor_over_buffer(array, name)) return *tensor;
  const nb::object bits = call(from_dtypes("bits_of_bfloat16"), nb::make_tuple(array));
  if (bits.is_none()) fail_type(name, "an array of integers, floats or bools", array);
  const auto owner = std::make_shared<Tensor>(shared_tensor(bits, name));
  return {DType::bfloat16, owner->shape(), {owner, owner->bytes().data()}};
}

nb::object ragged_array(const RaggedTensor& ragged) {
  // The shapes are a copy, so that no change to them can send C++ past the end of the values.
  return call(from_package("RaggedArray"),
              nb::make_tuple(to_python(ragged.values()), to_python(ragged.shapes().clone())));
}

}  // namespace

DType Convert<DType>::in(nb::handle value, const char* name) {
  const nb::object word = call(from_dtypes("dtype_name"), nb::make_tuple(value));
  const auto given = from_python<std::string>(word, name);
  for (const ElementType& type : element_types) {
    if (to_string(type.dtype) == given) return type.dtype;
  }
  throw UsageError(std::string(name) + ": expected integers, floats or bools, got " + given);
}

nb::object Convert<DType>::out(const DType& value) {
  return to_python(std::string(to_string(value)));
}

Tensor Convert<Tensor>::in(nb::handle value, const char* name) {
  return shared_tensor(value, name).clone();
}

nb::object Convert<Tensor>::out(const Tensor& value) {
  if (value.dtype() != DType::bfloat16) return shared_array<nb::numpy>(value, value.dtype());
  return call(from_dtypes("bfloat16_from_bits"),
              nb::make_tuple(shared_array<nb::numpy>(value, DType::uint16)));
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

void bind_arrays(nb::module_& module) {
  add_function(module, "to_dlpack", 1, [](const nb::tuple& arguments) {
    const Tensor tensor = shared_tensor(arguments[0], "DLPack");
    return shared_array<>(tensor, tensor.dtype());
  });
}

}  // namespace headrace::python
