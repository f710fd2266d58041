#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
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
#include "src/stream/custom_code.h"
#include "src/stream/fetch.h"

namespace headrace::detail {

struct IndexedJpeg;
struct TableFacts;
struct UnreadImage;

/// The bytes of an image file.
struct EncodedImage {
  std::span<const std::uint8_t> bytes;
};

/// Part of a uint8 image.
struct PixelWindow {
  /// The shape of the whole image.
  std::span<const std::int64_t> shape;
  /// Where `pixels` are in the whole image.
  Window window;
  ImageView pixels;
};

/// In place of a record whose `Fetch` would have had to wait, and may not.
struct Pending {};

/// One source of one example, as stored. Only a picture may be anything but an array.
using Record = std::variant<ArrayRecord, EncodedImage, PixelWindow, const IndexedJpeg*,
                            const UnreadImage*, Pending>;

inline bool is_pending(const Record& record) {
  return std::holds_alternative<Pending>(record);
}

/// An image of which only the header has been read, because its pixels can be read in part.
struct UnreadImage {
  /// Of uint8 pixels; empty for an indexed JPEG.
  std::span<const std::int64_t> shape;
  Size size;
  /// The EXIF orientation, from 1 to 8.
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

  /// Gets all of one source of one example, and waits as long as that takes.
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

  /// The user's code that gives an example, if any does.
  virtual CustomExample custom(std::size_t /*index*/) const { return {}; }

  /// Where all that is read for an example lies, if neighbours lie side by side in one file.
  virtual std::optional<Extent> extent(std::size_t /*index*/) const { return std::nullopt; }

 private:
  std::size_t size_;
  Schema schema_;
  Account account_;
};

}  // namespace headrace::detail
