#include "npy_file.h"

#include <bit>

#include <fmt/format.h>

namespace headrace::cli {

NpyFile::NpyFile(const std::filesystem::path& path, DType dtype, std::size_t most_axes)
    : file_(path), dtype_(dtype), header_bytes_(64 * (2 + most_axes / 3)) {
  file_.write(std::string(header_bytes_, ' '));
}

void NpyFile::close(const Shape& shape) {
  const std::size_t length = header_bytes_ - 10;
  std::string header("\x93NUMPY\x01\x00", 8);
  header += {static_cast<char>(length), static_cast<char>(length >> 8)};
  // NumPy's letter for each kind of type is the first of its name.
  header += fmt::format("{{'descr': '{}{}{}', 'fortran_order': False, 'shape': ({},)}}",
                        std::endian::native == std::endian::little ? '<' : '>',
                        to_string(dtype_)[0], size_of(dtype_), fmt::join(shape, ", "));
  header.resize(header_bytes_ - 1, ' ');
  file_.rewind();
  file_.write(header + '\n');
  file_.close();
}

}  // namespace headrace::cli
