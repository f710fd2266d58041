#include "src/system/remote/credential_process.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <csignal>

#include <fcntl.h>
#include <nlohmann/json.hpp>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>

#include "src/base/text/dates.h"
#include "src/system/files/descriptor.h"
#include "src/system/threads/cancellation.h"

namespace headrace::detail {
namespace {

[[noreturn]] void fail_in_credential_process(std::string_view problem) {
  fail<IoError>("the AWS profile's credential_process {}", problem);
}

void check_credential_process(int code) {
  if (code == 0) return;
  fail_in_credential_process("cannot be started: " + std::generic_category().message(code));
}

/// A child that is killed unless it has ended.
class ShellCommand {
 public:
  ShellCommand(const std::string& command, int output) {
    std::string shell = "/bin/sh";
    std::string flag = "-c";
    // The program takes the shell's place, so that it is the one to be killed.
    std::string script = "exec " + command;
    const std::array<char*, 4> arguments = {shell.data(), flag.data(), script.data(), nullptr};
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    const int code =
        posix_spawn(&process_, shell.c_str(), &files, nullptr, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&files);
    check_credential_process(code);
  }
  ShellCommand(const ShellCommand&) = delete;
  ShellCommand& operator=(const ShellCommand&) = delete;

  ~ShellCommand() {
    if (has_ended()) return;
    kill(process_, SIGKILL);
    while (waitpid(process_, nullptr, 0) < 0 && errno == EINTR) {
    }
  }

  bool has_ended() {
    has_ended_ = has_ended_ || waitpid(process_, &status_, WNOHANG) != 0;
    return has_ended_;
  }

  /// As from `waitpid`; 0 if the host has collected it.
  int status() const { return status_; }

 private:
  pid_t process_ = 0;
  int status_ = 0;
  bool has_ended_ = false;
};

/// Goes by the command's end and not the pipe's, which an agent that it started may hold open.
std::string output_of(ShellCommand& command, int pipe) {
  std::string output;
  while (true) {
    check_for_cancellation();
    const bool had_ended = command.has_ended();
    pollfd readable{pipe, POLLIN, 0};
    const int ready = poll(&readable, 1, had_ended ? 0 : 10);
    if (ready == 0 && had_ended) return output;
    if (ready <= 0) continue;
    std::array<char, 4096> part{};
    output.append(part.data(), std::max<ssize_t>(0, read(pipe, part.data(), part.size())));
    if (output.size() > 1 << 20) fail_in_credential_process("printed over 1 MiB");
  }
}

}  // namespace

S3Credentials run_credential_process(const std::string& command) {
  std::array<int, 2> ends{};
  check_credential_process(pipe2(ends.data(), O_CLOEXEC) == 0 ? 0 : errno);
  const Descriptor reading(ends[0]);
  const Descriptor writing(ends[1]);
  ShellCommand child(command, writing.get());
  const std::string output = output_of(child, reading.get());
  const int status = child.status();
  if (WIFSIGNALED(status)) fail_in_credential_process("was killed");
  if (status != 0) {
    fail_in_credential_process(fmt::format("ended with status {}", WEXITSTATUS(status)));
  }
  return read_printed_credentials(output);
}

S3Credentials read_printed_credentials(std::string_view text) {
  const auto printed = nlohmann::json::parse(text, nullptr, false);
  const auto field = [&](const char* name) {
    const auto found = printed.find(name);
    return found != printed.end() && found->is_string() ? found->get<std::string>() : "";
  };
  S3Credentials credentials{field("AccessKeyId"), field("SecretAccessKey"), field("SessionToken")};
  if (credentials.access_key_id.empty() || credentials.secret_access_key.empty()) {
    fail_in_credential_process("did not print JSON with AccessKeyId and SecretAccessKey");
  }
  if (const std::string expiration = field("Expiration"); !expiration.empty()) {
    const double days = read_date(expiration).either();
    if (std::isnan(days)) {
      fail_in_credential_process("printed an Expiration that is not like 2030-01-31T12:00:00Z");
    }
    // Further from 1970, it would overflow in nanoseconds.
    const auto seconds = std::llround(std::clamp(days * 86'400, 0.0, 9e9));
    credentials.expires_at = std::chrono::system_clock::from_time_t(seconds);
  }
  return credentials;
}

}  // namespace headrace::detail
