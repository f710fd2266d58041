#include "src/codecs/jpeg/libjpeg.h"

#include <algorithm>
#include <array>

#include "src/base/core/fail.h"
#include "src/image/bad_image.h"

namespace headrace::detail {

JpegErrors::JpegErrors(Bytes file, Damage damage) : file_(file), damage_(damage) {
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
  if (has_found_damage_) fail_as_damaged(fmt::format("libjpeg says \"{}\"", message.data()));
  fail<BadImage>("the JPEG cannot be decoded: {}", message.data());
}

void JpegErrors::leave(j_common_ptr codec) {
  std::longjmp(reinterpret_cast<JpegErrors*>(codec->err)->exit_, 1);
}

void JpegErrors::warn(j_common_ptr codec, int level) {
  JpegErrors& self = *reinterpret_cast<JpegErrors*>(codec->err);
  const bool is_warning = level < 0;
  if (!is_warning || !codec->is_decompressor || self.damage_ == Damage::accepted) return;
  self.has_found_damage_ = self.is_damage(*reinterpret_cast<j_decompress_ptr>(codec));
  if (self.has_found_damage_) leave(codec);
}

bool JpegErrors::is_damage(const jpeg_decompress_struct& codec) const {
  // These are about headers that cameras get wrong, and cost no pixels.
  static constexpr std::array<int, 3> harmless = {JWRN_ADOBE_XFORM, JWRN_JFIF_MAJOR,
                                                  JWRN_NOT_SEQUENTIAL};
  if (std::ranges::count(harmless, manager_.msg_code) > 0) return false;
  if (manager_.msg_code != JWRN_EXTRANEOUS_DATA) return true;
  // So do stray bytes between the segments before the first scan.
  if (codec.input_scan_number == 0) return false;
  // libjpeg has just passed the extra bytes. It may have read up to 8 more without counting them.
  constexpr std::size_t zeros_of_wiped_data = 16;
  const Bytes passed = file_.first(file_.size() - codec.src->bytes_in_buffer);
  return !is_padding(passed, manager_.msg_parm.i[0], zeros_of_wiped_data);
}

// Delegating makes the destructor run even if this constructor throws.
Decompressor::Decompressor(Bytes file, Damage damage) : Decompressor(damage, file) {
  state_.err = errors_.manager();
  guard([&] {
    jpeg_create_decompress(&state_);
    coefficients_.serve(state_);
    jpeg_mem_src(&state_, file.data(), file.size());
    jpeg_read_header(&state_, TRUE);
  });
}

Decompressor::~Decompressor() {
  jpeg_destroy_decompress(&state_);
}

bool Decompressor::has_several_scans() const {
  return state_.progressive_mode || state_.comps_in_scan < state_.num_components;
}

// NOLINTNEXTLINE(readability-make-member-function-const): it changes the source, through a pointer
void Decompressor::end_with_first_scan() {
  const Bytes rest(state_.src->next_input_byte, state_.src->bytes_in_buffer);
  const auto ends_scan = [](std::uint8_t first, std::uint8_t code) {
    return first == 0xFF && code != 0 && code != 0xFF && (code & 0xF8) != marker::first_restart;
  };
  state_.src->bytes_in_buffer = std::ranges::adjacent_find(rest, ends_scan) - rest.begin();
}

std::size_t Decompressor::coefficient_bytes() const {
  std::size_t blocks = 0;
  for (const jpeg_component_info& component : std::span(state_.comp_info, state_.num_components)) {
    blocks += std::size_t{component.width_in_blocks} * component.height_in_blocks;
  }
  return blocks * sizeof(JBLOCK) + row_bytes();
}

std::size_t Decompressor::row_bytes() const {
  const std::size_t rows = std::size_t{2} * DCTSIZE * state_.max_v_samp_factor;
  return rows * state_.image_width * state_.num_components;
}

bool Decompressor::smooths_blocks() const {
  if (state_.coef_bits == nullptr) return false;
  const auto lacks_some = [](const auto& missing_bits) {
    return std::any_of(missing_bits, missing_bits + 10, [](int missing) { return missing != 0; });
  };
  return std::any_of(state_.coef_bits, state_.coef_bits + state_.num_components, lacks_some);
}

}  // namespace headrace::detail
