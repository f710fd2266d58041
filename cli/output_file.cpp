#include "output_file.h"

#include <cerrno>
#include <utility>

#include <fmt/core.h>
#include <unistd.h>

#include "headrace/error.h"

namespace headrace::cli {

OutputFile::OutputFile(std::filesystem::path path)
    : path_(std::move(path)),
      partial_(path_.parent_path() /
               fmt::format(".{}.{}.partial", path_.filename().native(), getpid())),
      file_(std::fopen(partial_.c_str(), "wbe")) {
  check(file_ != nullptr);
}

OutputFile::~OutputFile() {
  if (file_ != nullptr) std::fclose(file_);
  std::remove(partial_.c_str());
}

void OutputFile::write(std::span<const std::byte> bytes) {
  check(bytes.empty() || std::fwrite(bytes.data(), bytes.size(), 1, file_) == 1);
}

void OutputFile::rewind() {
  check(std::fseek(file_, 0, SEEK_SET) == 0);
}

void OutputFile::close() {
  if (file_ != nullptr) check(std::fclose(std::exchange(file_, nullptr)) == 0);
}

void OutputFile::commit() {
  close();
  check(std::rename(partial_.c_str(), path_.c_str()) == 0);
}

void OutputFile::check(bool succeeded) const {
  if (succeeded) return;
  const std::string cause = std::generic_category().message(errno);
  throw IoError(fmt::format("{}: cannot write: {}", path_.native(), cause));
}

}  // namespace headrace::cli
