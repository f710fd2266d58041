#include "src/codecs/jpeg/coefficient_arrays.h"

#include <cstring>
#include <new>

#include <jerror.h>

namespace headrace::detail {

void CoefficientArrays::serve(jpeg_decompress_struct& decompressor) {
  decompressor.client_data = this;
  decompressor.mem->request_virt_barray = request;
  decompressor.mem->access_virt_barray = access;
}

void CoefficientArrays::share_with(jpeg_compress_struct& compressor) {
  compressor.mem->access_virt_barray = access;
}

// These two leave by `longjmp` on an error, so they hold nothing that has a destructor.
jvirt_barray_ptr CoefficientArrays::request(j_common_ptr codec, int pool, boolean /*is_zeroed*/,
                                            JDIMENSION width, JDIMENSION height,
                                            JDIMENSION /*most_rows_at_once*/) {
  auto* rows =
      static_cast<JBLOCKARRAY>(codec->mem->alloc_small(codec, pool, height * sizeof(JBLOCKROW)));
  const std::size_t bytes = sizeof(JBLOCK) * width * height;
  Array* array = static_cast<CoefficientArrays*>(codec->client_data)->add(bytes, rows, height);
  if (array == nullptr) {
    ERREXIT1(codec, JERR_OUT_OF_MEMORY, 0);
    return nullptr;
  }
  std::memset(array->blocks.get(), 0, bytes);
  auto* blocks = reinterpret_cast<JBLOCKROW>(array->blocks.get());
  for (std::size_t row = 0; row < height; ++row) rows[row] = blocks + row * width;
  return reinterpret_cast<jvirt_barray_ptr>(array);
}

JBLOCKARRAY CoefficientArrays::access(j_common_ptr codec, jvirt_barray_ptr handle,
                                      JDIMENSION first_row, JDIMENSION rows,
                                      boolean /*is_writable*/) {
  const Array& array = *reinterpret_cast<const Array*>(handle);
  if (std::size_t{first_row} + rows > array.row_count) ERREXIT(codec, JERR_BAD_VIRTUAL_ACCESS);
  return array.rows + first_row;
}

CoefficientArrays::Array* CoefficientArrays::add(std::size_t bytes, JBLOCKARRAY rows,
                                                 JDIMENSION row_count) {
  try {
    return &arrays_.emplace_back(Array{allocate_aligned(bytes), rows, row_count});
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

}  // namespace headrace::detail
