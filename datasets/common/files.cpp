#include "datasets/common/files.h"

#include <algorithm>

#include "src/base/core/fail.h"
#include "src/base/core/strings.h"

namespace headrace::detail {

std::string first_bytes(const std::filesystem::path& path, std::size_t count) {
  std::error_code unknown;
  if (!is_regular_file(path, unknown)) return {};
  const std::unique_ptr<ByteSource> file = local_storage()->open(path);
  return read_text(*file, 0, std::min<std::uint64_t>(count, file->size()));
}

std::shared_ptr<const Storage> storage_of(const OpenOptions& options) {
  return options.storage ? options.storage : local_storage();
}

std::shared_ptr<const ByteSource> open_shared(const std::filesystem::path& path,
                                              const OpenOptions& options) {
  const std::shared_ptr<const Storage> storage = storage_of(options);
  return {storage->open(path).release(), [storage](const ByteSource* file) { delete file; }};
}

std::string read_text(const ByteSource& file, std::uint64_t offset, std::size_t count) {
  std::string text(count, '\0');
  file.read(offset, std::as_writable_bytes(std::span(text)));
  return text;
}

void expect_example_size(std::string_view place, std::uint64_t bytes) {
  if (bytes <= 1_GiB) return;
  fail<DataError>("{}: an example may have up to 1 GiB, and it has {} bytes", place, bytes);
}

bool has_extension(std::string_view name, std::string_view extension) {
  return name.size() >= extension.size() &&
         lower_case(name.substr(name.size() - extension.size())) == extension;
}

}  // namespace headrace::detail
