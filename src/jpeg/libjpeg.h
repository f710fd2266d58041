#pragma once

#include <csetjmp>
#include <cstdio>

#include <jpeglib.h>

#include "src/core/function_ref.h"
#include "src/jpeg/header.h"

namespace headrace::detail {

/// Keeps libjpeg from printing and exiting.
class JpegErrors {
 public:
  JpegErrors();
  JpegErrors(const JpegErrors&) = delete;
  JpegErrors& operator=(const JpegErrors&) = delete;

  jpeg_error_mgr* manager() { return &manager_; }

  /// Runs calls into libjpeg, and throws `BadImage` if one fails. libjpeg leaves by `longjmp`, so
  /// `calls` must hold nothing that has a destructor.
  void guard(FunctionRef<void()> calls);

 private:
  [[noreturn]] static void leave(j_common_ptr codec);
  static void warn(j_common_ptr codec, int level);

  /// First, so that libjpeg's pointer to it is also one to this object.
  jpeg_error_mgr manager_{};
  std::jmp_buf exit_{};
};

/// libjpeg's state for one file, with its header read. It is never reused, because libjpeg would
/// lend one file's tables to the next that lacks some.
class Decompressor {
 public:
  explicit Decompressor(Bytes file);
  ~Decompressor();

  jpeg_decompress_struct* get() { return &state_; }
  jpeg_decompress_struct* operator->() { return &state_; }
  void guard(FunctionRef<void()> calls) { errors_.guard(calls); }

 private:
  Decompressor() = default;

  JpegErrors errors_;
  jpeg_decompress_struct state_{};
};

}  // namespace headrace::detail
