#include "datasets/fuel/library_process.h"

#include <array>
#include <csignal>

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "src/system/files/shared_library.h"

namespace headrace::detail::fuel {
namespace {

/// The file that the dynamic linker chose for this program, which in the Python wheel is bundled.
const std::string& library_path() {
  static const std::string path =
      SharedLibrary({HEADRACE_HDF5_SONAME, "reading HDF5", "libhdf5-dev"}).path();
  return path;
}

[[noreturn]] void fail_to_start(std::string_view cause) {
  fail<IoError>(
      "cannot start a process for libhdf5: {}; if this machine allows none, write a pack of the "
      "file on another",
      cause);
}

void check_start(bool succeeded) {
  if (!succeeded) fail_to_start(std::generic_category().message(errno));
}

/// The program travels inside Headrace, so that nothing which links it needs a file beside it.
Descriptor program_file() {
  constexpr unsigned executable = 0x10;  // MFD_EXEC, which Linux refuses before 6.3.
  int number = memfd_create("headrace-hdf5", MFD_CLOEXEC | executable);
  if (number < 0 && errno == EINVAL) number = memfd_create("headrace-hdf5", MFD_CLOEXEC);
  const Descriptor file(number);
  check_start(file.get() >= 0);
  for (std::string_view rest = library_program(); !rest.empty();) {
    const ssize_t count = write(file.get(), rest.data(), rest.size());
    check_start(count > 0);
    rest.remove_prefix(count);
  }
  // The child gets other files under the three standard numbers.
  Descriptor copy(fcntl(file.get(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
  check_start(copy.get() >= 0);
  return copy;
}

/// Runs the program with `socket` as its standard input. It gets none of the signals that are meant
/// for the whole job, as the host may still want to finish a batch after those.
pid_t spawn_program(int socket, std::string file) {
  std::string name = "headrace-hdf5";
  std::string library = library_path();
  const std::array<char*, 4> arguments = {name.data(), library.data(), file.data(), nullptr};
  const Descriptor program = program_file();
  const std::string program_path = fmt::format("/proc/self/fd/{}", program.get());

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, socket, STDIN_FILENO);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
  sigset_t blocked;
  sigfillset(&blocked);
  sigdelset(&blocked, SIGPROF);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &blocked);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);

  pid_t process = 0;
  const int code =
      posix_spawn(&process, program_path.c_str(), &files, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (code != 0) fail_to_start(std::generic_category().message(code));
  return process;
}

/// Ends a child, and returns its status; 0 if the host has collected that.
int end_child(pid_t process) {
  int status = 0;
  // Once the host has waited for it, the number may be another's.
  if (waitpid(process, &status, WNOHANG) != 0) return status;
  kill(process, SIGKILL);
  while (waitpid(process, &status, 0) < 0 && errno == EINTR) {
  }
  return status;
}

}  // namespace

LibraryProcess::LibraryProcess(const std::filesystem::path& file) {
  std::array<int, 2> ends{};
  check_start(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0);
  socket_.emplace(ends[0]);
  process_ = spawn_program(Descriptor(ends[1]).get(), file);
  const std::optional<Packet> greeting = receive_packet(socket_->get());
  if (greeting && !greeting->is_failure) return;
  const std::string end = ending();
  fail_to_start(greeting ? greeting->bytes : "it " + end);
}

LibraryProcess::~LibraryProcess() {
  if (process_ != 0 && !is_inherited()) end_child(process_);
}

std::optional<Packet> LibraryProcess::ask(std::string_view question) {
  std::unique_lock sending(sending_);
  if (!send_packet(socket_->get(), question)) return std::nullopt;
  const std::uint64_t number = asked_++;
  sending.unlock();

  const std::lock_guard receiving(receiving_);
  while (answered_ <= number) {
    if (std::exchange(is_broken_, true)) return std::nullopt;
    std::optional<Packet> answer = receive_packet(socket_->get());
    if (!answer) return std::nullopt;
    answers_.emplace(answered_++, std::move(*answer));
    is_broken_ = false;
  }
  return std::move(answers_.extract(number).mapped());
}

std::string LibraryProcess::ending() {
  const int status = end_child(std::exchange(process_, 0));
  const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  if (signal == SIGPROF) return "did not finish";
  return signal == SIGKILL ? "was killed" : "crashed";
}

}  // namespace headrace::detail::fuel
