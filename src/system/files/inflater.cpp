#include "src/system/files/inflater.h"

#include <zlib.h>

#include "src/system/files/descriptor.h"

namespace headrace::detail {

Inflater::Inflater(const std::filesystem::path& path)
    : path_(path.native()), file_(gzopen(path.c_str(), "rbe"), gzclose) {
  if (file_ == nullptr) fail_system(path_, "cannot open");
  gzbuffer(file_.get(), 1 << 17);
}

std::size_t Inflater::read(std::span<std::byte> buffer) {
  const std::size_t count = gzfread(buffer.data(), 1, buffer.size(), file_.get());
  int code = Z_OK;
  gzerror(file_.get(), &code);
  if (code == Z_ERRNO) fail_system(path_, "cannot read");
  if (code == Z_BUF_ERROR) fail<DataError>("{}: the gzip data is cut off", path_);
  if (code != Z_OK) fail<DataError>("{}: the gzip data is damaged", path_);
  return count;
}

std::uintmax_t Inflater::most_bytes() {
  std::error_code unknown;
  const std::uintmax_t size = std::filesystem::file_size(path_, unknown);
  return unknown || gzdirect(file_.get()) != 0 ? size : size * greatest_deflation;
}

}  // namespace headrace::detail
