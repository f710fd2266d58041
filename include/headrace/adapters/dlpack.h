#pragma once

// Opt-in. It needs DLPack's header, or a framework's copy of it that was included first.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#ifndef DLPACK_DLPACK_H_
#include <dlpack/dlpack.h>
#endif

#include "headrace/error.h"
#include "headrace/tensor.h"

namespace headrace {
namespace detail {

inline DLDataType dlpack_type_of(DType dtype) {
  constexpr int bool_code = 6;  // Headers before DLPack 0.8 lack kDLBool.
  const std::string_view name = to_string(dtype);
  int code = kDLUInt;
  if (name.starts_with("int")) code = kDLInt;
  if (name.starts_with("float")) code = kDLFloat;
  if (dtype == DType::bfloat16) code = kDLBfloat;
  if (dtype == DType::boolean) code = bool_code;
  return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * size_of(dtype)), 1};
}

inline DType dtype_of_dlpack(DLDataType type) {
  using enum DType;
  for (const DType dtype : {uint8, int8, uint16, int16, uint32, int32, uint64, int64, float32,
                            float64, float16, bfloat16, boolean}) {
    const DLDataType known = dlpack_type_of(dtype);
    if (known.code == type.code && known.bits == type.bits && type.lanes == 1) return dtype;
  }
  throw UsageError("from_dlpack: a tensor cannot hold the type with code " +
                   std::to_string(type.code) + ", " + std::to_string(type.bits) + " bits and " +
                   std::to_string(type.lanes) + " lanes");
}

/// In elements.
inline Shape row_major_strides(const Shape& shape) {
  Shape strides(shape.size(), 1);
  for (std::size_t axis = shape.size(); axis > 1; --axis) {
    // Only the axes of an empty tensor can overflow, and then no stride is used.
    strides[axis - 2] = static_cast<std::int64_t>(static_cast<std::uint64_t>(strides[axis - 1]) *
                                                  static_cast<std::uint64_t>(shape[axis - 1]));
  }
  return strides;
}

/// What an exported `DLManagedTensor` points to.
struct DlpackExport {
  Tensor tensor;
  Shape shape;
  Shape strides;
};

}  // namespace detail

/// Shares the tensor's elements until the receiver calls the result's `deleter`, on any thread.
[[nodiscard]] inline DLManagedTensor* to_dlpack(const Tensor& tensor) {
  auto kept = std::make_unique<detail::DlpackExport>(
      detail::DlpackExport{tensor, tensor.shape(), detail::row_major_strides(tensor.shape())});
  const DLTensor view = {.data = kept->tensor.bytes().data(),
                         .device = {kDLCPU, 0},
                         .ndim = static_cast<int>(kept->shape.size()),
                         .dtype = detail::dlpack_type_of(tensor.dtype()),
                         .shape = kept->shape.data(),
                         .strides = kept->strides.data(),
                         .byte_offset = 0};
  const auto deleter = [](DLManagedTensor* self) {
    delete static_cast<detail::DlpackExport*>(self->manager_ctx);
    delete self;
  };
  return new DLManagedTensor{view, kept.release(), deleter};
}

/// Takes over `managed`, which must be row-major and in host memory, and shares its elements. Its
/// `deleter` is called once: by whichever thread drops the last copy, or before this throws.
inline Tensor from_dlpack(DLManagedTensor* managed) {
  if (managed == nullptr) throw UsageError("from_dlpack: the tensor is null");
  const std::shared_ptr<DLManagedTensor> owner(managed, [](DLManagedTensor* self) {
    if (self->deleter != nullptr) self->deleter(self);
  });
  const DLTensor& view = managed->dl_tensor;
  if (view.device.device_type != kDLCPU && view.device.device_type != kDLCUDAHost) {
    throw UsageError("from_dlpack: the tensor is not in host memory, but on a device of type " +
                     std::to_string(view.device.device_type));
  }
  if (view.ndim < 0 || (view.ndim > 0 && view.shape == nullptr)) {
    throw UsageError("from_dlpack: the tensor has no shape");
  }
  auto* const base = static_cast<std::byte*>(view.data);
  Tensor tensor(detail::dtype_of_dlpack(view.dtype), Shape(view.shape, view.shape + view.ndim),
                {owner, base == nullptr ? nullptr : base + view.byte_offset});
  if (view.strides == nullptr || tensor.size() == 0) return tensor;

  const Shape strides = detail::row_major_strides(tensor.shape());
  for (int axis = 0; axis < view.ndim; ++axis) {
    if (view.shape[axis] > 1 && view.strides[axis] != strides[axis]) {
      throw UsageError("from_dlpack: the tensor is not contiguous in row-major order");
    }
  }
  return tensor;
}

}  // namespace headrace
