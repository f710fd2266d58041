// The targets for image files.

#include "src/codecs/codecs.h"
#include "src/codecs/common/exif.h"
#include "src/codecs/formats.h"
#include "src/codecs/jpeg/indexed.h"
#include "src/image/bad_image.h"
#include "tests/fuzz/checksums.h"
#include "tests/fuzz/targets.h"

namespace headrace::fuzz {
namespace {

using namespace detail;

bool have_same_pixels(const ImageView& left, const ImageView& right) {
  if (left.size != right.size) return false;
  for (int channel = 0; channel < 3; ++channel) {
    for (int row = 0; row < left.size.height; ++row) {
      const std::uint8_t* ours = left.at(channel, row, 0);
      const std::uint8_t* theirs = right.at(channel, row, 0);
      for (int column = 0; column < left.size.width; ++column) {
        if (ours[column * left.column_step] != theirs[column * right.column_step]) return false;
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
                                    Scratch& scratch) {
  try {
    return JpegDecoder().decode(header, part, scratch);
  } catch (const BadImage&) {
    return std::nullopt;
  }
}

/// Returns whether the image is good.
bool compare_window_with_whole(const JpegHeader& header, const std::optional<IndexedJpeg>& indexed,
                               int reduction, Random& random, Scratch& scratch) {
  const Size size = cells_in(header.format.grid.image, {reduction, reduction});
  const JpegPart part(random_window(size, random), reduction);
  const auto whole = try_decode(header, {Window::whole(size), reduction}, scratch);
  const auto window = try_decode(header, part, scratch);
  require(whole.has_value() == window.has_value(), "being bad does not depend on the window");
  require(whole || !indexed, "a bad JPEG gets no index");
  if (!whole) return false;
  require(have_same_pixels(*window, whole->cropped(part.window)), "a window is part of the whole");
  require(!indexed || have_same_pixels(*window, decode_indexed(*indexed, part, scratch)),
          "an index changes no pixel");
  return true;
}

void decode_whole(std::string_view input) {
  Budget budget(most_scratch);
  Scratch scratch(budget, Use::scratch);
  const VerifiedImage image = verify_image(bytes_of(input), scratch);
  require(image.orientation >= 1 && image.orientation <= 8, "an orientation is from 1 to 8");
  // Fresh memory holds other bytes the second time.
  require(have_same_pixels(image.pixels, verify_image(bytes_of(input), scratch).pixels),
          "every pixel is written");
}

}  // namespace

void fuzz_jpeg(std::string_view input) {
  if (!is_jpeg(bytes_of(input))) throw BadImage("it is no JPEG");
  Budget budget(most_scratch);
  Scratch scratch(budget, Use::scratch);
  Random random = random_for(input);
  const JpegHeader header = read_jpeg_header(bytes_of(input));
  scratch.charge(32 * header.format.grid.image.area());  // Only small images are quick.
  const std::optional<IndexedJpeg> indexed = index_jpeg(header, scratch);
  const bool is_good = compare_window_with_whole(header, indexed, 1, random, scratch);
  if (header.is_common) {
    const int reduction = 2 << random.integer(0, 2);
    require(compare_window_with_whole(header, indexed, reduction, random, scratch) == is_good,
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

void fuzz_codecs(std::string_view input) {
  decode_whole(is_png(bytes_of(input)) ? with_png_checksums(std::string(input)) : input);
}

}  // namespace headrace::fuzz
