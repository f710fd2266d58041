#pragma once

#include <csetjmp>
#include <cstdio>

// clang-format off
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include "src/base/core/function_ref.h"
#include "src/codecs/jpeg/coefficient_arrays.h"
#include "src/codecs/jpeg/damage.h"
#include "src/codecs/jpeg/header.h"

namespace headrace::detail {

/// Keeps libjpeg from printing and exiting.
class JpegErrors {
 public:
  /// `file` is the one that is read, if any.
  JpegErrors(Bytes file, Damage damage);
  JpegErrors(const JpegErrors&) = delete;
  JpegErrors& operator=(const JpegErrors&) = delete;

  jpeg_error_mgr* manager() { return &manager_; }
  void accept_damage() { damage_ = Damage::accepted; }

  /// Runs calls into libjpeg, and throws `BadImage` if one fails. libjpeg leaves by `longjmp`, so
  /// `calls` must hold nothing that has a destructor.
  void guard(FunctionRef<void()> calls);

 private:
  [[noreturn]] static void leave(j_common_ptr codec);
  static void warn(j_common_ptr codec, int level);
  bool is_damage(const jpeg_decompress_struct& codec) const;

  /// First, so that libjpeg's pointer to it is also one to this object.
  jpeg_error_mgr manager_{};
  Bytes file_;
  Damage damage_;
  bool has_found_damage_ = false;
  std::jmp_buf exit_{};
};

/// libjpeg's state for one file, with its header read. It is never reused, because libjpeg would
/// lend one file's tables to the next that lacks some.
class Decompressor {
 public:
  Decompressor(Bytes file, Damage damage);
  ~Decompressor();

  jpeg_decompress_struct* get() { return &state_; }
  jpeg_decompress_struct* operator->() { return &state_; }
  void guard(FunctionRef<void()> calls) { errors_.guard(calls); }

  /// From now on, damage that libjpeg meets is no error.
  void accept_damage() { errors_.accept_damage(); }

  bool has_several_scans() const;

  /// Hides all that follows the first marker in the compressed data, restarts aside.
  void end_with_first_scan();

  /// About what libjpeg allocates itself: all the coefficients where there are several scans or
  /// they are asked for, and otherwise a few rows.
  std::size_t coefficient_bytes() const;
  std::size_t row_bytes() const;

  /// Once the scans are read: whether a progressive file lacks its last ones. libjpeg then smooths
  /// each block from its neighbours, so its pixels do not follow from its coefficients alone.
  bool smooths_blocks() const;

 private:
  Decompressor(Damage damage, Bytes file) : errors_(file, damage) {}

  JpegErrors errors_;
  CoefficientArrays coefficients_;
  jpeg_decompress_struct state_{};
};

}  // namespace headrace::detail
