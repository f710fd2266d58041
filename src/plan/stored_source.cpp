#include "src/plan/stored_source.h"

#include <algorithm>
#include <bit>

#include "src/base/core/elements.h"
#include "src/base/core/fail.h"
#include "src/image/bad_image.h"
#include "src/image/shape.h"
#include "src/plan/cache/records.h"

namespace headrace::detail {
namespace {

/// The smallest window that holds both.
Window around(const std::optional<Window>& first, const Window& second) {
  const auto join = [](Range one, Range other) {
    return Range{std::min(one.begin, other.begin), std::max(one.end, other.end)};
  };
  if (!first) return second;
  return {join(first->rows, second.rows), join(first->columns, second.columns)};
}

std::size_t scale_of(int reduction) {
  return std::countr_zero(static_cast<unsigned>(reduction));
}

}  // namespace

void StoredSource::open(const PlanInput& input, const Loaded& loaded, const PlacedExample& example,
                        Scratch& scratch) {
  input_ = &input;
  loaded_ = &loaded;
  indexed_.reset();
  jpeg_header_ = nullptr;
  orientation_ = 1;
  is_converted_ = has_windows_ = can_reduce_ = false;
  shape_ = {};
  wanted_.fill(std::nullopt);
  decoded_.fill(std::nullopt);
  if (input.stays_encoded) return;

  const Record& stored = loaded.record;
  const auto* unread = std::get_if<const UnreadImage*>(&stored);
  if (const CacheEntry* entry = loaded.prefix_result) {
    orientation_ = entry->orientation;
    if (entry->stored_size.area() > 0) set_picture_shape(entry->stored_size);
    return;
  }
  if (const auto* file = std::get_if<EncodedImage>(&stored)) {
    const ImageHeader header = read_image_header(file->bytes, scratch);
    jpeg_header_ = header.jpeg;
    index_ = example.index;
    jpeg_check_ = {input.accepts_damage ? Damage::accepted : damage_for(example)};
    orientation_ = header.orientation;
    can_reduce_ = header.jpeg != nullptr && header.jpeg->is_common;
    set_picture_shape(header.size);
  } else if (const auto* jpeg = std::get_if<const IndexedJpeg*>(&stored)) {
    orientation_ = (*jpeg)->format->orientation;
    can_reduce_ = true;
    set_picture_shape((*jpeg)->format->grid.image);
  } else if (unread != nullptr && (*unread)->shape.empty()) {
    orientation_ = (*unread)->orientation;
    can_reduce_ = true;
    set_picture_shape((*unread)->size);
  } else {
    shape_ = unread != nullptr ? (*unread)->shape : shape_of(stored);
    const bool is_rgb = input.stored_type == DType::uint8 && shape_.size() == 3 && shape_[0] == 3;
    if (input.is_decoded_on_request && is_rgb) {
      set_picture_shape(image_size(shape_));
    } else if (input.is_decoded_on_request || input.spec->dtype != input.stored_type) {
      fail<UsageError>("decode: '{}' holds neither image files nor RGB bytes", input.spec->name);
    }
  }
  if (!is_converted_ && input.form.keeps_numbers && !fits(input.spec->shape, shape_)) {
    fail<BadImage>("it is {}, but earlier examples have '{}'",
                   shape_text(Shape(shape_.begin(), shape_.end())), to_string(*input.spec));
  }
  has_windows_ = input.spec->dtype == DType::uint8 &&
                 (is_converted_ || !std::holds_alternative<ArrayRecord>(stored));
  can_reduce_ &= has_windows_;
  if (orientation_ != 1 && example.reader.ignores_orientation(example.index)) orientation_ = 1;
}

void StoredSource::set_picture_shape(Size stored) {
  picture_shape_ = {input_->form.channels, stored.height, stored.width};
  shape_ = std::span(picture_shape_).last(input_->spec->shape.size());
  is_converted_ = true;
}

Size StoredSource::size() const {
  return image_size(shape_);
}

void StoredSource::want(const JpegPart& part) {
  std::optional<Window>& wanted = wanted_[scale_of(part.reduction)];
  wanted = around(wanted, part.window);
}

std::optional<Window> StoredSource::wanted_window() const {
  std::optional<Window> window;
  for (std::size_t scale = 0; scale < scales; ++scale) {
    if (!wanted_[scale]) continue;
    window = around(window, JpegPart(*wanted_[scale], 1 << scale).at_full_scale(size()));
  }
  return window;
}

const Record& StoredSource::index(Scratch& scratch) {
  if (!indexed_) indexed_ = indexed_if_possible(loaded_->record, scratch);
  return *indexed_;
}

const Record& StoredSource::decode(int reduction, JpegDecoder& jpeg, Scratch& scratch,
                                   StageTimer& timer) {
  const std::size_t scale = scale_of(reduction);
  if (!is_converted_ && !wanted_[scale]) return record();
  if (decoded_[scale]) return *decoded_[scale];

  JpegPart part(wanted_[scale].value_or(Window::whole(size())), reduction);
  timer.count_pixels(part.window.size().area(), size().area());
  if (!is_converted_) return decoded_[scale].emplace(record());
  const ImageView pixels = decode_pixels(part, jpeg, scratch);
  timer.charge(decode_stage);
  if (has_windows_) return decoded_[scale].emplace(PixelWindow{shape_, part.window, pixels});
  const auto* elements = reinterpret_cast<const std::byte*>(pixels.origin);
  return decoded_[scale].emplace(ArrayRecord{elements, shape_});
}

ImageView StoredSource::decode_pixels(JpegPart& part, JpegDecoder& jpeg, Scratch& scratch) {
  const PixelForm& form = input_->form;
  if (const auto* indexed = std::get_if<const IndexedJpeg*>(&record())) {
    return convert_rgb(decode_indexed(**indexed, part, scratch), form, scratch);
  }
  if (jpeg_header_ != nullptr) return convert_rgb(decode_jpeg(part, jpeg, scratch), form, scratch);
  if (const auto* file = std::get_if<EncodedImage>(&record())) {
    part.window = Window::whole(size());
    return decode_image(file->bytes, form, scratch);
  }
  const PixelWindow rgb = pixel_window(record());
  return convert_rgb(rgb.pixels.cropped(part.window.within(rgb.window)), form, scratch);
}

ImageView StoredSource::decode_jpeg(const JpegPart& part, JpegDecoder& jpeg, Scratch& scratch) {
  // What the cache takes will not be decoded from its file again.
  const bool comes_again = loaded_->from != Loaded::From::reader_for_cache;
  CheckedJpegs* checked = comes_again ? input_->checked.get() : nullptr;
  if (checked != nullptr && !jpeg_check_.result) {
    jpeg_check_.room = checked->room();
    jpeg_check_.result = checked->find(index_);
  }
  const ImageView pixels = jpeg.decode(*jpeg_header_, part, jpeg_check_, scratch);
  if (checked != nullptr && jpeg_check_.result) checked->keep(index_, *jpeg_check_.result);
  return pixels;
}

}  // namespace headrace::detail
