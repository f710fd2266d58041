#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include <sys/types.h>

#include "datasets/fuel/messages.h"
#include "src/system/files/descriptor.h"

namespace headrace::detail::fuel {

/// The executable that is built from the folder `library`. The build writes the definition.
std::string_view library_program();

/// A child process in which libhdf5 reads one file.
///
/// libhdf5 trusts a file's metadata, so damage can make it overrun its memory or loop for ever. No
/// check in front of it finds all such damage. The process runs a program of its own, since a mere
/// fork would inherit the locks of the host's other threads, and keep a copy of the host's memory.
class LibraryProcess {
 public:
  /// Throws an `IoError` if libhdf5 is not installed, or the system refuses the process.
  explicit LibraryProcess(const std::filesystem::path& file);
  LibraryProcess(const LibraryProcess&) = delete;
  LibraryProcess& operator=(const LibraryProcess&) = delete;
  ~LibraryProcess();

  /// Whether the host has forked since, so that the process serves the parent.
  bool is_inherited() const { return host_ != getpid(); }

  /// Nothing if the process has ended. Any threads may call it at once, and their questions queue
  /// up, so that the process need not wait for one of them to be scheduled.
  std::optional<Packet> ask(std::string_view question);

  /// After that, says how it ended, as in "crashed". Call it only once.
  std::string ending();

 private:
  pid_t host_ = getpid();
  /// 0 once it has been waited for.
  pid_t process_ = 0;
  std::optional<Descriptor> socket_;

  std::mutex sending_;
  std::uint64_t asked_ = 0;

  std::mutex receiving_;
  std::uint64_t answered_ = 0;
  /// By their questions' numbers: those that one thread has received on the way to its own.
  std::map<std::uint64_t, Packet> answers_;
  /// Whether an answer is missing or half read, so that no later one can be trusted.
  bool is_broken_ = false;
};

}  // namespace headrace::detail::fuel
