#pragma once

#include <cstddef>
#include <filesystem>
#include <string>

#include "headrace/run.h"
#include "src/system/files/descriptor.h"

namespace headrace::detail {

/// A file of scalars that TensorBoard reads as it grows. Its steps are the epochs, from 1.
class EventFile {
 public:
  /// Makes a new file, and the folder. TensorBoard then drops what the folder's earlier files say
  /// of the epochs after `epochs_done`, so that a resumed or a replaced run has one curve.
  EventFile(const std::filesystem::path& folder, std::size_t epochs_done);

  void add(std::size_t epoch, const EpochResult& result);

 private:
  /// `contents` are the fields of an Event beside its time and its step.
  void write_event(std::size_t step, const std::string& contents);

  std::filesystem::path path_;
  Descriptor file_;
};

}  // namespace headrace::detail
