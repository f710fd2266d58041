#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace headrace {

/// A file that appears under its name whole or not at all, even across a kill or a power cut. A
/// link is followed, and an earlier file's permissions are kept. Every failure is an `IoError`.
class AtomicFile {
 public:
  /// For a path that is a device, a pipe or this process's own output, which cannot be replaced.
  enum class Streams { refused, written_directly };

  explicit AtomicFile(const std::filesystem::path& path, Streams streams = Streams::refused);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;

  /// Without `commit`, it leaves nothing behind.
  ~AtomicFile();

  /// The path as it was given.
  const std::string& name() const;

  bool is_terminal() const;

  /// Writes that follow one another are gathered into large ones.
  void write(std::uint64_t offset, std::span<const std::uint8_t> bytes);

  /// Writes where the last write ended.
  void append(std::string_view bytes);

  /// Ends the writing and makes it durable, so a full disk shows here at the latest. For files that
  /// belong together, finish them all before committing any.
  void finish();

  /// Removes the file that `commit` would replace, if there is one.
  void remove_earlier();

  /// Finishes the file, if that is still to do, and puts it in the place of any earlier one.
  void commit();

 private:
  class Writer;

  const std::unique_ptr<Writer> writer_;
};

}  // namespace headrace
