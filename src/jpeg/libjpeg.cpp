#include "src/jpeg/libjpeg.h"

#include <array>

#include <jerror.h>

#include "src/core/fail.h"
#include "src/image/bad_image.h"

namespace headrace::detail {

JpegErrors::JpegErrors() {
  jpeg_std_error(&manager_);
  manager_.error_exit = leave;
  manager_.emit_message = warn;
}

void JpegErrors::guard(FunctionRef<void()> calls) {
  if (setjmp(exit_) == 0) return calls();
  if (manager_.msg_code == JERR_OUT_OF_MEMORY) throw std::bad_alloc();
  jpeg_common_struct codec{};
  codec.err = &manager_;
  std::array<char, JMSG_LENGTH_MAX> message{};
  manager_.format_message(&codec, message.data());
  fail<BadImage>("the JPEG cannot be decoded: {}", message.data());
}

void JpegErrors::leave(j_common_ptr codec) {
  std::longjmp(reinterpret_cast<JpegErrors*>(codec->err)->exit_, 1);
}

void JpegErrors::warn(j_common_ptr /*codec*/, int /*level*/) {
  // Warnings are about damage inside compressed data, which only some windows would meet.
}

// Delegating makes the destructor run even if this constructor throws.
Decompressor::Decompressor(Bytes file) : Decompressor() {
  state_.err = errors_.manager();
  guard([&] {
    jpeg_create_decompress(&state_);
    jpeg_mem_src(&state_, file.data(), file.size());
    jpeg_read_header(&state_, TRUE);
  });
}

Decompressor::~Decompressor() {
  jpeg_destroy_decompress(&state_);
}

}  // namespace headrace::detail
