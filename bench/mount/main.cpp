// Mounts a mirror of a folder whose every request takes time, as a network file system's does.
// settings.h has the settings. It runs until it is unmounted or gets a signal.
//
// It prints a line of JSON with its counts once it is mounted. If its standard input is a pipe, it
// takes lines of further settings from there, answers each with the counts, and ends with the pipe.
//
// usage: slow_mount FOLDER MOUNT_POINT [NAME=VALUE...]

#include <array>
#include <csignal>
#include <cstdio>
#include <iostream>
#include <span>
#include <sstream>
#include <system_error>
#include <thread>

#include <fcntl.h>
#include <fmt/format.h>
#include <fuse3/fuse_lowlevel.h>
#include <unistd.h>

#include "bench/common/descriptors.h"
#include "mirror.h"

namespace headrace::bench {
namespace {

constexpr unsigned most_threads = 256;

void print_counts(const FileServer& server) {
  std::cout << server.counts() << '\n' << std::flush;
}

void take_settings(FileServer& server) {
  for (std::string line; std::getline(std::cin, line);) {
    MountSettings settings = server.settings();
    std::istringstream words(line);
    for (std::string word; words >> word;) settings.set(word);
    server.change(settings);
    print_counts(server);
  }
}

/// libfuse's loop notices a signal only on the thread that runs it.
void obey_input(FileServer& server, pthread_t loop_thread) {
  try {
    take_settings(server);
  } catch (const std::invalid_argument& error) {
    fmt::print(stderr, "{}\n", error.what());
  }
  // NOLINTNEXTLINE(bugprone-bad-signal-to-kill-thread): libfuse handles it.
  pthread_kill(loop_thread, SIGTERM);
}

bool is_input_a_pipe() {
  struct stat status {};
  return fstat(STDIN_FILENO, &status) == 0 && S_ISFIFO(status.st_mode);
}

/// Returns the exit status. libfuse prints what goes wrong.
int serve(Mirror& mirror, char* program, const char* mount_point) {
  const MountSettings settings = mirror.server.settings();
  std::string access = settings.writable ? "-orw" : "-oro";
  std::array<char*, 2> words = {program, access.data()};
  fuse_args arguments = FUSE_ARGS_INIT(words.size(), words.data());
  const fuse_operations operations = mirror_operations(settings);
  fuse* const mount = fuse_new(&arguments, &operations, sizeof(operations), &mirror);
  if (mount == nullptr || fuse_mount(mount, mount_point) != 0) return 3;

  fuse_set_signal_handlers(fuse_get_session(mount));
  print_counts(mirror.server);
  if (is_input_a_pipe()) std::thread(obey_input, std::ref(mirror.server), pthread_self()).detach();
  fuse_loop_config* const config = fuse_loop_cfg_create();
  fuse_loop_cfg_set_max_threads(config, most_threads);
  const int result = fuse_loop_mt(mount, config);
  fuse_unmount(mount);
  return result < 0 ? 1 : 0;
}

int run(std::span<char* const> arguments) {
  if (arguments.size() < 3) {
    throw std::invalid_argument("usage: slow_mount FOLDER MOUNT_POINT [NAME=VALUE...]");
  }
  MountSettings settings;
  for (const char* text : arguments.subspan(3)) settings.set(text);
  const int root = open(arguments[1], O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (root < 0) throw std::system_error(errno, std::generic_category(), arguments[1]);
  allow_most_descriptors();
  Mirror mirror{root, FileServer(settings)};
  // The thread that reads the input may still be using the server.
  std::_Exit(serve(mirror, arguments[0], arguments[2]));
}

}  // namespace
}  // namespace headrace::bench

int main(int argc, char** argv) {
  try {
    return headrace::bench::run({argv, argv + argc});
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 2;
  }
}
