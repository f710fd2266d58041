#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <variant>

#include "headrace/account.h"
#include "headrace/schema.h"
#include "headrace/storage.h"
#include "src/base/core/bytes.h"
#include "src/base/core/function_ref.h"
#include "src/base/core/keys.h"
#include "src/base/core/rows.h"
#include "src/image/view.h"
#include "src/system/memory/scratch.h"

namespace headrace::detail {

class Fetch;
struct IndexedJpeg;
struct TableFacts;
struct UnreadImage;

/// The bytes of an image file.
struct EncodedImage {
  std::span<const std::uint8_t> bytes;
};

/// Part of a uint8 image.
struct PixelWindow {
  /// The whole image's.
  std::span<const std::int64_t> shape;
  /// Where `pixels` are in the whole image.
  Window window;
  ImageView pixels;
};

/// One source of one example, as stored. Only a picture may be anything but an array.
using Record =
    std::variant<ArrayRecord, EncodedImage, PixelWindow, const IndexedJpeg*, const UnreadImage*>;

/// An image of which only the header has been read, because its pixels can be read in part.
struct UnreadImage {
  /// Of uint8 pixels; empty for an indexed JPEG.
  std::span<const std::int64_t> shape;
  Size size;
  /// EXIF's.
  int orientation;
  /// Reads at least a window of the image as stored.
  FunctionRef<Record(const Window& window, const Fetch& fetch)> read;
};

/// Keeps an `UnreadImage` and its function in scratch memory.
template <typename Read>
Record unread_image(std::span<const std::int64_t> shape, Size size, int orientation,
                    const Read& read, Scratch& scratch) {
  return &scratch.keep(UnreadImage{shape, size, orientation, scratch.keep(read)});
}

/// Gives `guard(get)`, where `guard` runs a function and may reword what that throws. If the record
/// is unread, reading it goes through a copy of `guard` too.
template <typename Guard, typename Get>
Record guarded_record(const Guard& guard, const Get& get, Scratch& scratch) {
  const Record record = guard(get);
  const auto* unread = std::get_if<const UnreadImage*>(&record);
  if (unread == nullptr) return record;
  const auto read = [guard, image = *unread](const Window& window, const Fetch& fetch) {
    return guard([&] { return image->read(window, fetch); });
  };
  return unread_image((*unread)->shape, (*unread)->size, (*unread)->orientation, read, scratch);
}

/// Thrown when a fetch that may not wait would have to. The example then goes to the read pool.
/// It never leaves the loader.
struct WouldBlock {};

/// Some bytes of a file that stays open as long as its reader lives.
struct Extent {
  const ByteSource* file = nullptr;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

/// What a reader does its I/O through, so that one piece of code serves both pools.
class Fetch {
 public:
  enum class Waiting { allowed, refused };

  /// Fills a buffer from bytes that were read ahead, if it can. May throw `WouldBlock`.
  using ReadBuffered = FunctionRef<bool(const Extent& extent, std::uint8_t* buffer)>;

  Fetch(Scratch& scratch, Waiting waiting, std::optional<ReadBuffered> read_buffered = std::nullopt,
        const std::stop_token* stop = nullptr)
      : scratch_(&scratch), waiting_(waiting), read_buffered_(read_buffered), stop_(stop) {}

  /// For reads that cannot be tried without waiting: throws `WouldBlock` unless it is allowed.
  void require_waiting() const {
    if (waiting_ == Waiting::refused) throw WouldBlock{};
  }

  /// Where records go.
  Scratch& scratch() const { return *scratch_; }

  /// These two may throw `WouldBlock`.
  std::unique_ptr<ByteSource> open(const Storage& storage, const std::filesystem::path& path) const;
  void read(const ByteSource& file, std::uint64_t offset, std::span<std::uint8_t> buffer) const;

  /// Signals that the example is no longer wanted.
  std::stop_token stop() const { return stop_ != nullptr ? *stop_ : std::stop_token(); }

  std::uint64_t bytes_read() const { return bytes_read_; }

 private:
  Scratch* scratch_;
  Waiting waiting_;
  std::optional<ReadBuffered> read_buffered_;
  const std::stop_token* stop_;
  mutable std::uint64_t bytes_read_ = 0;
};

/// What stands behind a `Dataset`. It is immutable, and any threads may call it.
class Reader : public Keys {
 public:
  /// It fills in the kinds that `schema` leaves undeclared.
  Reader(std::size_t size, Schema schema, Account account = {});

  std::size_t size() const { return size_; }
  const Schema& schema() const { return schema_; }
  const Account& account() const { return account_; }

  /// Names an example in errors, well enough to find it: its whole path, or its file and row.
  virtual std::string origin(std::size_t index) const = 0;

  /// Gets one source of one example, with as little computing as it can.
  virtual Record fetch(std::size_t index, std::size_t source, const Fetch& fetch) const = 0;

  /// The same, but it waits as long as it takes, and leaves nothing unread.
  Record fetch_whole(std::size_t index, std::size_t source, Scratch& scratch) const;

  /// Says that a source is going to be fetched next, so that what that looks up can be on its way
  /// from memory.
  virtual void prefetch(std::size_t /*index*/, std::size_t /*source*/) const {}

  /// Whether fetching a source only points into memory, so that a cache would gain nothing.
  virtual bool is_in_memory(std::size_t /*source*/) const { return false; }

  /// Whether an example's images are to stay as stored, whatever their EXIF orientation.
  virtual bool ignores_orientation(std::size_t /*index*/) const { return false; }

  /// Whether an example's JPEGs are to be decoded even if their compressed data is damaged.
  virtual bool accepts_damage(std::size_t /*index*/) const { return false; }

  /// Whether packing it again would gain nothing.
  virtual bool is_packed() const { return false; }

  /// What the table that an example comes from knows; null for other data.
  virtual const TableFacts* table(std::size_t /*index*/) const { return nullptr; }

  /// Where all that is read for an example lies, if neighbours lie side by side in one file.
  virtual std::optional<Extent> extent(std::size_t /*index*/) const { return std::nullopt; }

 private:
  std::size_t size_;
  Schema schema_;
  Account account_;
};

}  // namespace headrace::detail
