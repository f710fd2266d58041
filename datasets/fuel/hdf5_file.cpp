#include "datasets/fuel/hdf5_file.h"

#include <charconv>

#include "src/system/files/back_off.h"
#include "src/system/threads/fork_lock.h"

namespace headrace::detail::fuel {
namespace {

/// The `errno` that libhdf5 quotes when a system call fails; 0 if there is none.
int system_error_in(std::string_view reason) {
  constexpr std::string_view mark = ", errno = ";
  const std::size_t start = reason.rfind(mark);
  int code = 0;
  if (start == std::string_view::npos) return code;
  std::from_chars(reason.data() + start + mark.size(), reason.data() + reason.size(), code);
  return code;
}

}  // namespace

Hdf5File::Hdf5File(const std::filesystem::path& path) : name_(path), path_(absolute(path)) {
  if (stat(path_.c_str(), &status_) != 0) fail_system(name_, "cannot open");
}

std::shared_ptr<LibraryProcess> Hdf5File::running_process() {
  const std::lock_guard lock(ForkLock<Hdf5File>::mutex());
  if (!failure_.empty()) throw LibraryFailure(failure_);
  if (process_ && !process_->is_inherited()) return process_;
  check_unchanged(false);
  try {
    process_ = std::make_shared<LibraryProcess>(path_);
  } catch (const IoError& cause) {
    fail<IoError>("{}: {}", name_, cause.what());
  }
  return process_;
}

std::string Hdf5File::ask(const Question& question, const ArrayPath& array) {
  Message message;
  message.put(question).put_list(array.source).put(array.reference).put(array.is_shapes);
  BackOff back_off;
  while (true) {
    Packet answer = ask_once(message.bytes());
    if (!answer.is_failure) return std::move(answer.bytes);
    const int code = system_error_in(answer.bytes);
    if (code != EIO && code != ESTALE && code != EAGAIN) throw BadFile(answer.bytes);
    if (!back_off.should_retry(code)) fail_system(name_, "cannot read");
  }
}

Packet Hdf5File::ask_once(std::string_view question) {
  const std::shared_ptr<LibraryProcess> process = running_process();
  std::optional<Packet> answer = process->ask(question);
  if (!answer) {
    const std::lock_guard lock(ForkLock<Hdf5File>::mutex());
    if (failure_.empty()) {
      failure_ =
          fmt::format("libhdf5 {} while reading it, so it is probably damaged; get a new copy",
                      process->ending());
    }
    throw LibraryFailure(failure_);
  }
  check_unchanged(true);
  return std::move(*answer);
}

void Hdf5File::rest() {
  const std::lock_guard lock(ForkLock<Hdf5File>::mutex());
  process_.reset();
}

void Hdf5File::check_unchanged(bool is_open) const {
  struct stat now {};
  const bool is_there = stat(path_.c_str(), &now) == 0 && now.st_ino == status_.st_ino;
  const bool is_same = now.st_size == status_.st_size &&
                       now.st_mtim.tv_sec == status_.st_mtim.tv_sec &&
                       now.st_mtim.tv_nsec == status_.st_mtim.tv_nsec;
  if (is_there ? is_same : is_open) return;
  fail<IoError>("{}: it has changed since it was opened; open it again", name_);
}

}  // namespace headrace::detail::fuel
