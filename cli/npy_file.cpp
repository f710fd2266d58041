#include "npy_file.h"

#include <bit>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "outputs.h"

namespace headrace::cli {

NpyFile::NpyFile(const std::filesystem::path& path, DType dtype, std::size_t most_axes)
    : file_(path, AtomicFile::Streams::written_directly),
      dtype_(dtype),
      header_bytes_(64 * (2 + most_axes / 3)) {
  file_.append(std::string(header_bytes_, ' '));
}

void NpyFile::append(const Tensor& values) {
  file_.append({reinterpret_cast<const char*>(values.bytes().data()), values.bytes().size()});
}

void NpyFile::finish(const Shape& shape) {
  const std::size_t length = header_bytes_ - 10;
  std::string header("\x93NUMPY\x01\x00", 8);
  header += {static_cast<char>(length), static_cast<char>(length >> 8)};
  // NumPy's letter for each kind of type is the first of its name.
  header += fmt::format("{{'descr': '{}{}{}', 'fortran_order': False, 'shape': ({},)}}",
                        std::endian::native == std::endian::little ? '<' : '>',
                        to_string(dtype_)[0], size_of(dtype_), fmt::join(shape, ", "));
  header.resize(header_bytes_ - 1, ' ');
  header += '\n';
  file_.write(0, {reinterpret_cast<const std::uint8_t*>(header.data()), header.size()});
  file_.finish();
}

bool NpyFile::has_written(const std::filesystem::path& path) {
  const std::string start = first_bytes(path, 1024);
  const std::size_t end = start.find('}', 10);
  return start.starts_with("\x93NUMPY\x01") && end != std::string::npos &&
         start.substr(0, end).ends_with(",)");
}

}  // namespace headrace::cli
