#include "src/codecs/jpeg/transcode.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <vector>

#include "src/codecs/jpeg/libjpeg.h"
#include "src/system/threads/made_once.h"

namespace headrace::detail {
namespace {

/// libjpeg's state for writing one file to memory.
class Compressor {
 public:
  Compressor() {
    state_.err = errors_.manager();
    guard([&] { jpeg_create_compress(&state_); });
    state_.client_data = this;
    state_.dest = &destination_;
  }
  Compressor(const Compressor&) = delete;
  Compressor& operator=(const Compressor&) = delete;
  ~Compressor() { jpeg_destroy_compress(&state_); }

  jpeg_compress_struct* get() { return &state_; }
  jpeg_compress_struct* operator->() { return &state_; }
  void guard(FunctionRef<void()> calls) { errors_.guard(calls); }

  void set_defaults_for_rgb() {
    state_.in_color_space = JCS_RGB;
    state_.input_components = 3;
    guard([&] { jpeg_set_defaults(&state_); });
  }

  Bytes finish(Scratch& scratch) {
    guard([&] { jpeg_finish_compress(&state_); });
    const auto file = scratch.allocate<std::uint8_t>(output_.size() - destination_.free_in_buffer);
    std::copy_n(output_.begin(), file.size(), file.begin());
    return file;
  }

 private:
  /// `jpeg_mem_dest` would leak its buffer on an error.
  static boolean grow(j_compress_ptr state) {
    Compressor& self = *static_cast<Compressor*>(state->client_data);
    const std::size_t used = self.output_.size();
    try {
      self.output_.resize(2 * used + (1 << 16));
    } catch (const std::bad_alloc&) {
      state->err->msg_code = JERR_OUT_OF_MEMORY;
    }
    if (self.output_.size() == used) state->err->error_exit(reinterpret_cast<j_common_ptr>(state));
    self.destination_.next_output_byte = &self.output_[used];
    self.destination_.free_in_buffer = self.output_.size() - used;
    return TRUE;
  }

  JpegErrors errors_{{}, Damage::refused};
  std::vector<std::uint8_t> output_;
  jpeg_destination_mgr destination_{nullptr, 0, [](j_compress_ptr state) { grow(state); }, grow,
                                    [](j_compress_ptr /*state*/) {}};
  jpeg_compress_struct state_{};
};

std::vector<std::uint8_t> specification_of(const JHUFF_TBL& table) {
  std::vector<std::uint8_t> bytes(table.bits + 1, table.bits + 17);
  const int symbols = std::reduce(bytes.begin(), bytes.end(), 0);
  for (const std::uint8_t symbol : std::span(table.huffval, symbols)) bytes.push_back(symbol);
  return bytes;
}

/// The standard tables code only what an 8-bit picture can give, and libjpeg does not check.
bool fits_standard_tables(const JBLOCK& block) {
  const auto [least, most] = std::ranges::minmax(std::span(block).subspan(1));
  return least >= -1023 && most <= 1023 && block[0] >= -1024 && block[0] <= 1023;
}

/// libjpeg's inverse DCT and the block decoder's agree only while the first pass, and the sum of
/// two of its results, stay within 16 bits. The pass multiplies by at most 5.55.
bool fits_inverse_dct(const JBLOCK& block, const JQUANT_TBL& steps) {
  std::array<int, DCTSIZE> columns{};
  for (int row = 0; row < DCTSIZE2; row += DCTSIZE) {
    for (int i = 0; i < DCTSIZE; ++i)
      columns[i] += std::abs(block[row + i]) * steps.quantval[row + i];
  }
  return std::ranges::max(columns) <= 2950;
}

/// Whether all blocks fit the standard tables and the inverse DCT, as a sound file's do.
bool coefficients_fit(Decompressor& jpeg, jvirt_barray_ptr* arrays) {
  bool fits = true;
  jpeg.guard([&] {
    for (int component = 0; component < jpeg->num_components; ++component) {
      const jpeg_component_info& info = jpeg->comp_info[component];
      for (JDIMENSION row = 0; row < info.height_in_blocks; ++row) {
        const JBLOCKROW blocks = *jpeg->mem->access_virt_barray(
            reinterpret_cast<j_common_ptr>(jpeg.get()), arrays[component], row, 1, FALSE);
        for (const JBLOCK& block : std::span(blocks, info.width_in_blocks)) {
          fits = fits && info.quant_table != nullptr && fits_standard_tables(block) &&
                 fits_inverse_dct(block, *info.quant_table);
        }
      }
    }
  });
  return fits;
}

}  // namespace

const std::array<HuffmanSpecification, 3>& standard_huffman_tables() {
  const auto& stored = made_once([] {
    Compressor jpeg;
    jpeg.set_defaults_for_rgb();
    return new std::array{
        specification_of(*jpeg->dc_huff_tbl_ptrs[0]), specification_of(*jpeg->ac_huff_tbl_ptrs[0]),
        specification_of(*jpeg->dc_huff_tbl_ptrs[1]), specification_of(*jpeg->ac_huff_tbl_ptrs[1])};
  });
  return made_once([&] {
    return new std::array<HuffmanSpecification, 3>{
        {{stored[0], stored[1]}, {stored[2], stored[3]}, {stored[2], stored[3]}}};
  });
}

Bytes transcode_to_baseline(Bytes file, Scratch& scratch) {
  Decompressor input(file, Damage::refused);
  scratch.charge(input.coefficient_bytes() + 2 * file.size());
  jvirt_barray_ptr* arrays = nullptr;
  input.guard([&] { arrays = jpeg_read_coefficients(input.get()); });
  if (input.smooths_blocks() || !coefficients_fit(input, arrays)) return {};
  Compressor output;
  CoefficientArrays::share_with(*output.get());
  output.guard([&] {
    jpeg_copy_critical_parameters(input.get(), output.get());
    jpeg_write_coefficients(output.get(), arrays);
  });
  return output.finish(scratch);
}

Bytes encode_baseline(const ImageView& image, int quality, Scratch& scratch) {
  const auto line = scratch.allocate<std::uint8_t>(std::size_t{3} * image.size.width);
  Compressor jpeg;
  jpeg.set_defaults_for_rgb();
  jpeg->image_height = image.size.height;
  jpeg->image_width = image.size.width;
  jpeg.guard([&] {
    jpeg_set_quality(jpeg.get(), quality, TRUE);
    jpeg_start_compress(jpeg.get(), TRUE);
    for (int row = 0; row < image.size.height; ++row) {
      for (int i = 0; i < std::ssize(line); ++i) line[i] = *image.at(i % 3, row, i / 3);
      JSAMPROW rows = line.data();
      jpeg_write_scanlines(jpeg.get(), &rows, 1);
    }
  });
  return jpeg.finish(scratch);
}

}  // namespace headrace::detail
