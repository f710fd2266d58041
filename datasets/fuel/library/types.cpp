#include "datasets/fuel/library/types.h"

#include "datasets/fuel/bad_file.h"

namespace headrace::detail::fuel {
namespace {

std::string_view class_name(H5T_class_t kind) {
  if (kind == H5T_COMPOUND) return "records or complex numbers";
  if (kind == H5T_REFERENCE) return "references";
  if (kind == H5T_ARRAY || kind == H5T_VLEN) return "nested arrays";
  return "not numbers";
}

DType dtype_for(bool is_float, bool is_signed, std::size_t bytes) {
  if (is_float) return bytes <= 4 ? DType::float32 : DType::float64;
  if (bytes == 1) return is_signed ? DType::int8 : DType::uint8;
  if (bytes == 2) return is_signed ? DType::int16 : DType::uint16;
  if (bytes <= 4) return is_signed ? DType::int32 : DType::uint32;
  return is_signed ? DType::int64 : DType::uint64;
}

Element::Encoding encoding_of(hid_t type, DType dtype) {
  const Hdf5 hdf5;
  const H5T_order_t order = hdf5->H5Tget_order(type);
  if (order != H5T_ORDER_LE && order != H5T_ORDER_BE) return Element::Encoding::other;
  const Handle usual = hdf5.own(hdf5->H5Tcopy(hdf5.native_type(dtype)));
  const bool is_native =
      hdf5->H5Tget_size(usual.get()) == 1 || order == hdf5->H5Tget_order(usual.get());
  hdf5.check(hdf5->H5Tset_order(usual.get(), order));
  if (hdf5.check(hdf5->H5Tequal(type, usual.get())) == 0) return Element::Encoding::other;
  return is_native ? Element::Encoding::native : Element::Encoding::swapped;
}

/// libhdf5 converts a number by the bits that its type names, wherever those are.
bool has_bits_within(hid_t type, bool is_float, std::size_t bytes) {
  const Hdf5 hdf5;
  const std::size_t bits = 8 * bytes;
  const std::size_t precision = hdf5->H5Tget_precision(type);
  if (precision == 0 || hdf5.check(hdf5->H5Tget_offset(type)) + precision > bits) return false;
  if (!is_float) return true;
  std::size_t sign = 0;
  std::size_t exponent = 0;
  std::size_t exponent_bits = 0;
  std::size_t mantissa = 0;
  std::size_t mantissa_bits = 0;
  hdf5.check(
      hdf5->H5Tget_fields(type, &sign, &exponent, &exponent_bits, &mantissa, &mantissa_bits));
  return sign < bits && exponent + exponent_bits <= bits && mantissa + mantissa_bits <= bits;
}

Element describe_number(hid_t type) {
  const Hdf5 hdf5;
  const H5T_class_t kind = hdf5.check(hdf5->H5Tget_class(type));
  const std::size_t bytes = hdf5->H5Tget_size(type);
  // h5py stores booleans as an enumeration.
  if (kind == H5T_ENUM) {
    const Element number = describe_number(hdf5.own(hdf5->H5Tget_super(type)).get());
    if (number.stored_bytes != bytes) fail<BadFile>("its type is damaged");
    return number;
  }
  if (kind != H5T_INTEGER && kind != H5T_FLOAT) {
    fail<BadFile>("its type is not supported: the elements are {}", class_name(kind));
  }
  const bool is_float = kind == H5T_FLOAT;
  if (bytes == 0 || bytes > (is_float ? 16 : 8)) {
    fail<BadFile>("its type is not supported: the numbers have {} bytes", bytes);
  }
  if (!has_bits_within(type, is_float, bytes)) fail<BadFile>("its type is damaged");
  const DType dtype = dtype_for(is_float, !is_float && hdf5->H5Tget_sign(type) == H5T_SGN_2, bytes);
  return {Element::Kind::number, dtype, encoding_of(type, dtype), bytes};
}

}  // namespace

Element describe_element(hid_t type) {
  const Hdf5 hdf5;
  const H5T_class_t kind = hdf5.check(hdf5->H5Tget_class(type));
  if (kind == H5T_STRING) {
    if (hdf5.check(hdf5->H5Tis_variable_str(type)) > 0) {
      return {.kind = Element::Kind::varying_text, .stored_bytes = heap_reference_bytes};
    }
    return {.kind = Element::Kind::fixed_text, .stored_bytes = hdf5->H5Tget_size(type)};
  }
  if (kind != H5T_VLEN) return describe_number(type);
  const Element number = describe_number(hdf5.own(hdf5->H5Tget_super(type)).get());
  return {Element::Kind::sequence, number.dtype, number.encoding, heap_reference_bytes};
}

}  // namespace headrace::detail::fuel
