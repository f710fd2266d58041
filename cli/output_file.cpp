#include "output_file.h"

#include <cerrno>
#include <utility>

#include <fmt/core.h>
#include <unistd.h>

#include "headrace/error.h"

namespace headrace::cli {
namespace {

/// Empty for a device, a pipe or a link, which a rename would destroy.
std::filesystem::path partial_path(const std::filesystem::path& path) {
  std::error_code absent;
  const std::filesystem::file_status status = std::filesystem::symlink_status(path, absent);
  if (exists(status) && !is_regular_file(status)) return {};
  return path.parent_path() / fmt::format(".{}.{}.partial", path.filename().native(), getpid());
}

}  // namespace

void make_folder(const std::filesystem::path& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) throw IoError(fmt::format("{}: cannot create: {}", folder.native(), error.message()));
}

OutputFile::OutputFile(std::filesystem::path path)
    : path_(std::move(path)),
      partial_(partial_path(path_)),
      file_(std::fopen((partial_.empty() ? path_ : partial_).c_str(), "wbe")) {
  check(file_ != nullptr);
}

OutputFile::~OutputFile() {
  if (file_ != nullptr) std::fclose(file_);
  if (!partial_.empty()) std::remove(partial_.c_str());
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
  check(partial_.empty() || std::rename(partial_.c_str(), path_.c_str()) == 0);
}

void OutputFile::check(bool succeeded) const {
  if (succeeded) return;
  const std::string cause = std::generic_category().message(errno);
  throw IoError(fmt::format("{}: cannot write: {}", path_.native(), cause));
}

}  // namespace headrace::cli
