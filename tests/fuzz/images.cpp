// The targets for image files.

#include <cstring>

#include "src/codecs/codecs.h"
#include "src/codecs/common/exif.h"
#include "src/codecs/formats.h"
#include "src/codecs/jpeg/decoder.h"
#include "src/codecs/jpeg/indexed.h"
#include "src/image/bad_image.h"
#include "tests/fuzz/checksums.h"
#include "tests/fuzz/targets.h"

namespace headrace::fuzz {
namespace {

using namespace detail;

bool have_same_pixels(const ImageView& left, const ImageView& right, DType dtype = DType::uint8) {
  if (left.size != right.size || left.channels != right.channels) return false;
  const std::size_t bytes = size_of(dtype);
  for (int channel = 0; channel < left.channels; ++channel) {
    for (int row = 0; row < left.size.height; ++row) {
      const std::uint8_t* ours = left.at(channel, row, 0);
      const std::uint8_t* theirs = right.at(channel, row, 0);
      for (int column = 0; column < left.size.width; ++column) {
        if (std::memcmp(ours + column * left.column_step, theirs + column * right.column_step,
                        bytes) != 0)
          return false;
      }
    }
  }
  return true;
}

Window random_window(Size size, Random& random) {
  const auto range = [&](int length) {
    const auto begin = static_cast<int>(random.integer(0, length - 1));
    return Range{begin, static_cast<int>(random.integer(begin + 1, length))};
  };
  return {range(size.height), range(size.width)};
}

/// Nothing, if the image is bad.
std::optional<ImageView> try_decode(const JpegHeader& header, const JpegPart& part,
                                    JpegCheck& check, Scratch& scratch) {
  try {
    return JpegDecoder().decode(header, part, check, scratch);
  } catch (const BadImage&) {
    return std::nullopt;
  }
}

/// Returns whether the image is good.
bool compare_window_with_whole(const JpegHeader& header, const std::optional<IndexedJpeg>& indexed,
                               int reduction, Damage damage, Random& random, Scratch& scratch) {
  const Size size = cells_in(header.format.grid.image, {reduction, reduction});
  const JpegPart part(random_window(size, random), reduction);
  const JpegPart all(Window::whole(size), reduction);
  JpegCheck plain{damage};
  JpegCheck noting{damage, static_cast<std::size_t>(random.integer(0, 40))};
  const auto whole = try_decode(header, all, plain, scratch);
  const auto window = try_decode(header, part, noting, scratch);
  require(whole.has_value() == window.has_value(), "being bad does not depend on the window");
  require(whole || !indexed, "a bad JPEG gets no index");
  if (!whole) return false;
  require(have_same_pixels(*window, whole->cropped(part.window)), "a window is part of the whole");

  // As in a later epoch. Only large windows are decoded as several streams.
  const JpegPart later =
      random.integer(0, 1) == 0 ? all : JpegPart(random_window(size, random), reduction);
  const ImageView expected = whole->cropped(later.window);
  const auto again = try_decode(header, later, noting, scratch);
  require(again && have_same_pixels(*again, expected), "entry points change no pixel");
  require(!indexed || have_same_pixels(expected, decode_indexed(*indexed, later, scratch)),
          "an index changes no pixel");
  return true;
}

PixelForm random_form(Random& random) {
  PixelForm form{.channels = static_cast<int>(random.integer(1, 4))};
  form.keeps_numbers = form.channels == 2 || random.integer(0, 2) == 0;
  form.dtype = random.integer(0, 1) == 0 ? DType::uint8 : DType::uint16;
  if (form.keeps_numbers)
    form.dtype = static_cast<DType>(random.integer(0, std::ssize(dtype_names) - 1));
  if (random.integer(0, 2) == 0) form.background = {255, 0, 99};
  return form;
}

/// Nothing, if the file is bad or does not suit the form.
std::optional<ImageView> try_form(Bytes file, const PixelForm& form, Scratch& scratch) {
  try {
    return decode_image(file, form, scratch);
  } catch (const BadImage&) {
    return std::nullopt;
  }
}

void check_form(Bytes file, const ImageHeader& header, const PixelForm& form) {
  Budget budget(16 * most_scratch);
  Scratch scratch(budget, Use::scratch);
  const std::optional<ImageView> image = try_form(file, form, scratch);
  if (!image) return;
  require(image->size == header.size, "the header has the size of every form");
  require(image->channels == form.channels, "an image has its form's channels");
  // Fresh memory holds other bytes the second time.
  require(have_same_pixels(*image, decode_image(file, form, scratch), form.dtype),
          "every pixel is written");
}

void decode_whole(std::string_view input) {
  const Bytes file = bytes_of(input);
  if (is_jpeg(file)) throw BadImage("a JPEG has a target of its own");
  Budget budget(most_scratch);
  Scratch scratch(budget, Use::scratch);
  const ImageHeader header = read_image_header(file, scratch);
  require(header.orientation >= 1 && header.orientation <= 8, "an orientation is from 1 to 8");
  scratch.charge(header.size.area());  // Only small images are quick.
  Random random = random_for(input);
  check_form(file, header, random_form(random));

  const ImageView pixels = verify_image(file, scratch).pixels;
  require(pixels.size == header.size, "the header has the picture's size");
  const PixelForm stored{.channels = header.channels,
                         .dtype = header.bits == 8 ? DType::uint8 : DType::uint16,
                         .keeps_numbers = true};
  require(try_form(file, stored, scratch).has_value(),
          "the header's channels and bits hold the file's");
  const std::optional<ImageView> plain = try_form(file, {}, scratch);
  require(!plain || have_same_pixels(*plain, pixels), "the default form has the verified pixels");
}

}  // namespace

void fuzz_jpeg(std::string_view input) {
  if (!is_jpeg(bytes_of(input))) throw BadImage("it is no JPEG");
  Budget budget(2 * most_scratch);
  Scratch scratch(budget, Use::scratch);
  Random random = random_for(input);
  const JpegHeader header = read_jpeg_header(bytes_of(input));
  scratch.charge(64 * header.format.grid.image.area());  // Only small images are quick.
  const std::optional<IndexedJpeg> indexed = index_jpeg(header, scratch);
  const Damage damage = random.integer(0, 1) == 0 ? Damage::refused : Damage::accepted;
  const bool is_good = compare_window_with_whole(header, indexed, 1, damage, random, scratch);
  if (header.is_common) {
    const int reduction = 2 << random.integer(0, 2);
    require(
        compare_window_with_whole(header, indexed, reduction, damage, random, scratch) == is_good,
        "being bad does not depend on the scale");
  }
  verify_image(bytes_of(input), scratch);
}

void fuzz_exif(std::string_view input) {
  const std::optional<int> orientation = exif_orientation(bytes_of(input));
  if (!orientation) throw BadImage("it has no orientation");
  require(*orientation >= 1 && *orientation <= 8, "an orientation is from 1 to 8");
}

void fuzz_bmp_pnm(std::string_view input) {
  if (!is_bmp(bytes_of(input)) && !is_pnm(bytes_of(input))) throw BadImage("it is no BMP or PNM");
  decode_whole(input);
}

void fuzz_heif(std::string_view input) {
  if (!is_heif(bytes_of(input))) throw BadImage("it is no HEIC or AVIF");
  decode_whole(input);
}

void fuzz_codecs(std::string_view input) {
  if (is_heif(bytes_of(input))) throw BadImage("HEIC and AVIF have a target of their own");
  decode_whole(is_png(bytes_of(input)) ? with_png_checksums(std::string(input)) : input);
}

}  // namespace headrace::fuzz
