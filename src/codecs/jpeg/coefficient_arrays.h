#pragma once

#include <cstdio>
#include <list>

#include <jpeglib.h>

#include "src/base/core/elements.h"

namespace headrace::detail {

/// The coefficients of a whole image, which libjpeg keeps where a file has several scans. They are
/// tens of megabytes. libjpeg would take them from malloc, which keeps them in each thread's arena.
class CoefficientArrays {
 public:
  /// Makes the decompressor keep its arrays here. This must outlive it, and stay where it is.
  void serve(jpeg_decompress_struct& decompressor);

  /// Lets a compressor read the arrays of such a decompressor.
  static void share_with(jpeg_compress_struct& compressor);

 private:
  struct Array {
    AlignedBytes blocks;
    JBLOCKARRAY rows;
    JDIMENSION row_count;
  };

  static jvirt_barray_ptr request(j_common_ptr codec, int pool, boolean is_zeroed, JDIMENSION width,
                                  JDIMENSION height, JDIMENSION most_rows_at_once);
  static JBLOCKARRAY access(j_common_ptr codec, jvirt_barray_ptr handle, JDIMENSION first_row,
                            JDIMENSION rows, boolean is_writable);

  /// Null if there is no memory.
  Array* add(std::size_t bytes, JBLOCKARRAY rows, JDIMENSION row_count);

  std::list<Array> arrays_;
};

}  // namespace headrace::detail
