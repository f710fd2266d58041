#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>

#include "src/codecs/formats.h"
#include "src/codecs/jpeg/decoder.h"
#include "src/plan/cache/cache.h"
#include "src/plan/cache/checked_jpegs.h"
#include "src/plan/stage_timer.h"
#include "src/stream/segment.h"

namespace headrace::detail {

/// One of a segment's inputs that a plan uses.
struct PlanInput {
  /// Its slot, which is also its number in the reader.
  std::size_t slot = 0;
  /// Its type and shape once it is decoded.
  const SourceSpec* spec = nullptr;
  /// The type of its records, where they are arrays.
  DType stored_type = DType::uint8;
  PixelForm form{};
  /// Whether the pipeline asked for that form, so that it applies to stored pixels too.
  bool is_decoded_on_request = false;
  bool accepts_damage = false;
  /// Whether a `RecordStep` takes it as it is stored.
  bool stays_encoded = false;
  /// Whether it is always an array that needs no header and no prefix, as a label is.
  bool is_ready = false;
  /// The input whose EXIF orientation it may have to follow.
  std::optional<std::size_t> image{};
  /// Whether it was drawn on the upright image, as declared for it or for a fellow annotation.
  std::optional<bool> is_upright{};
  /// Whether its image has boxes or points, which by default are on the stored pixels.
  bool is_beside_coordinates = false;
  /// For boxes and points: whether a step makes them floats, so that their turn need not round.
  bool becomes_float = false;
  /// Where the cache keeps it. At most one of these two is set.
  Cache::RecordCache* record_cache = nullptr;
  ArrayCache* array_cache = nullptr;
  /// Its JPEG files that were found sound; null if they are to be checked each time.
  std::shared_ptr<CheckedJpegs> checked{};
};

/// One input of one example, as it was fetched.
struct Loaded {
  enum class From { reader, cache, reader_past_cache, reader_for_cache };

  Record record;
  From from = From::reader;
  /// Set if the cache had the result of the first steps, in place of the stored record.
  const CacheEntry* prefix_result = nullptr;

  bool is_hit() const { return from == From::cache; }
  bool is_miss() const { return from == From::reader_past_cache || from == From::reader_for_cache; }
};

/// One input of one example, from its header to its pixels. It collects the windows that the
/// example's views need, so that it is read once and decoded once.
class StoredSource {
 public:
  /// Reads the header. `input` and `loaded` must outlive its use. Throws `BadImage`.
  void open(const PlanInput& input, const Loaded& loaded, const PlacedExample& example,
            Scratch& scratch);

  /// Its shape once it is decoded, before any turn.
  std::span<const std::int64_t> shape() const { return shape_; }
  Size size() const;
  /// Its EXIF orientation, or 1 where that is to be ignored.
  int orientation() const { return orientation_; }

  /// Whether its record is an image file, or pixels that are to be converted as one.
  bool is_decoded() const { return is_converted_; }

  /// Whether it is of bytes and not yet an array, so that a window of it costs less than all.
  bool has_windows() const { return has_windows_; }

  /// Whether it can be decoded at a reduced scale.
  bool can_reduce() const { return can_reduce_; }

  void want(const JpegPart& part);

  /// The part that holds all that is wanted, at full scale; nothing if no pixel is.
  std::optional<Window> wanted_window() const;

  /// Its record, with a JPEG in it indexed from now on, as the cache keeps one.
  const Record& index(Scratch& scratch);

  /// Gives all that is wanted at a scale, as an `ArrayRecord` or a `PixelWindow`. Throws
  /// `BadImage`.
  const Record& decode(int reduction, JpegDecoder& jpeg, Scratch& scratch, StageTimer& timer);

 private:
  /// A JPEG is decoded at full scale, or at a half, a quarter and an eighth.
  static constexpr std::size_t scales = 4;

  void set_picture_shape(Size stored);
  const Record& record() const { return indexed_ ? *indexed_ : loaded_->record; }
  ImageView decode_pixels(JpegPart& part, JpegDecoder& jpeg, Scratch& scratch);
  ImageView decode_jpeg(const JpegPart& part, JpegDecoder& jpeg, Scratch& scratch);

  const PlanInput* input_ = nullptr;
  const Loaded* loaded_ = nullptr;
  std::optional<Record> indexed_;
  const JpegHeader* jpeg_header_ = nullptr;
  JpegCheck jpeg_check_;
  std::size_t index_ = 0;
  std::span<const std::int64_t> shape_;
  std::array<std::int64_t, 3> picture_shape_{};
  int orientation_ = 1;
  bool is_converted_ = false;
  bool has_windows_ = false;
  bool can_reduce_ = false;
  std::array<std::optional<Window>, scales> wanted_;
  std::array<std::optional<Record>, scales> decoded_;
};

}  // namespace headrace::detail
