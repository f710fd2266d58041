#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include <sys/stat.h>

#include "datasets/fuel/library_process.h"

namespace headrace::detail::fuel {

/// libhdf5 crashed or hung. That is no fault of one example, so it must not be skipped as such.
class LibraryFailure : public BadFile {
 public:
  using BadFile::BadFile;
};

/// A file as libhdf5 reads it, in a process that starts when it is needed. Any threads may call it.
class Hdf5File {
 public:
  explicit Hdf5File(const std::filesystem::path& path);

  /// Throws `BadFile` with libhdf5's reason, or an `IoError`. After one `LibraryFailure`, every
  /// question throws that. It asks again while a file server fails, as `BackOff` says.
  std::string ask(const Question& question, const ArrayPath& array = {});

  /// Ends the process, until the next question.
  void rest();

 private:
  std::shared_ptr<LibraryProcess> running_process();
  Packet ask_once(std::string_view question);

  /// A process that has the file open does not mind if another takes its name, but a new one would.
  void check_unchanged(bool is_open) const;

  /// As the caller gave it, for errors.
  std::string name_;
  std::filesystem::path path_;
  struct stat status_ {};
  /// These two are under a lock that `fork` waits for.
  std::shared_ptr<LibraryProcess> process_;
  std::string failure_;
};

}  // namespace headrace::detail::fuel
