// Decodes JPEGs that are in memory, on every core and with nothing else, and prints the speed as
// JSON. No loader that decodes in the same way can pass it.
//
// usage: decoder_bench FOLDER PIPELINE FORM WARM_UP_SECONDS SECONDS
//   whole     libjpeg-turbo decodes every pixel
//   window    Headrace decodes the window that the pipeline needs, as it does from a folder
//   indexed   the same from an indexed JPEG, as in a pack or the cache

#include <cstdio>
#include <fstream>
#include <future>
#include <limits>

#include "bench/common/clock.h"
#include "headrace/datasets.h"
#include "headrace/pipeline.h"
#include "src/base/core/access.h"
#include "src/base/core/fail.h"
#include "src/codecs/jpeg/decoder.h"
#include "src/codecs/jpeg/indexed.h"
#include "src/codecs/jpeg/partial_decode.h"
#include "src/stream/step.h"
#include "src/system/machine/cores.h"

namespace headrace::detail {
namespace {

constexpr std::size_t most_photographs = 2000;

struct Photograph {
  Bytes file;
  Window window;
  std::optional<IndexedJpeg> indexed;
  /// As a first epoch leaves it.
  JpegCheck check;
};

Bytes read_photograph(const std::filesystem::path& path, Scratch& store) {
  const auto bytes = store.allocate<std::uint8_t>(std::filesystem::file_size(path));
  std::ifstream stream(path, std::ios::binary);
  if (!stream.read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes))) {
    fail<IoError>("{}: cannot read", path.string());
  }
  return bytes;
}

/// The window that the planner would ask for in a first epoch.
Window planned_window(const Pipeline& pipeline, const JpegFormat& format, const Dataset& data,
                      std::size_t index) {
  const std::stop_token never;
  const PlacedExample example{*Access::impl(data), index, 1, 0, index, never};
  Route route;
  route.start(format.grid.image);
  route.orient(format.orientation);
  for (const Transformer& transformer : pipeline.transformers()) {
    if (const auto* step = dynamic_cast<const GeometricStep*>(Access::impl(transformer).get())) {
      step->extend(route, {example, 0, data.schema().sources.front()});
    }
  }
  return route.trace_back();
}

std::vector<Photograph> load_photographs(const std::filesystem::path& folder,
                                         const Pipeline& pipeline, bool indexes, Scratch& store) {
  const ImageFolder data(folder);
  std::vector<Photograph> photographs;
  JpegDecoder decoder;
  for (std::size_t index = 0; index < std::min(data.size(), most_photographs); ++index) {
    const JpegHeader header = read_jpeg_header(read_photograph(folder / data.key(index), store));
    JpegCheck check{.room = std::numeric_limits<std::size_t>::max()};
    decoder.decode(header, Window::whole({1, 1}), check, store);
    photographs.push_back({header.file, planned_window(pipeline, header.format, data, index),
                           indexes ? index_jpeg(header, store) : std::nullopt, check});
  }
  return photographs;
}

void decode(const Photograph& photograph, bool whole, JpegDecoder& decoder, Scratch& scratch) {
  if (photograph.indexed) {
    decode_indexed(*photograph.indexed, photograph.window, scratch);
  } else if (const JpegHeader header = read_jpeg_header(photograph.file); whole) {
    decode_partially(header, Window::whole(header.format.grid.image), scratch, Damage::accepted);
  } else {
    JpegCheck check = photograph.check;
    decoder.decode(header, photograph.window, check, scratch);
  }
  scratch.reset();
}

double decodes_per_second(const std::vector<Photograph>& photographs, bool whole, double seconds) {
  const auto on_one_core = [&](std::size_t first) {
    Budget unlimited(std::numeric_limits<std::size_t>::max());
    Scratch scratch(unlimited, Use::scratch);
    JpegDecoder decoder;
    const bench::Clock::time_point start = bench::Clock::now();
    std::size_t done = 0;
    do {
      decode(photographs[(first + done++) % photographs.size()], whole, decoder, scratch);
    } while (bench::seconds_since(start) < seconds);
    return static_cast<double>(done) / bench::seconds_since(start);
  };
  std::vector<std::future<double>> rates(available_cores());
  for (std::size_t core = 0; core < rates.size(); ++core) {
    rates[core] =
        std::async(std::launch::async, on_one_core, core * photographs.size() / rates.size());
  }
  double total = 0;
  for (std::future<double>& rate : rates) total += rate.get();
  return total;
}

void time_decoding(const std::vector<std::string>& arguments) {
  const std::string form = arguments.size() == 5 ? arguments[2] : "";
  if (form != "whole" && form != "window" && form != "indexed") {
    throw UsageError(
        "usage: decoder_bench FOLDER PIPELINE whole|window|indexed WARM_UP_SECONDS SECONDS");
  }
  Budget unlimited(std::numeric_limits<std::size_t>::max());
  Scratch store(unlimited, Use::scratch);
  const std::vector<Photograph> photographs =
      load_photographs(arguments[0], parse_pipeline(arguments[1]), form == "indexed", store);
  decodes_per_second(photographs, form == "whole", std::stod(arguments[3]));
  fmt::print("{{\"examples_per_second\": {}}}\n",
             decodes_per_second(photographs, form == "whole", std::stod(arguments[4])));
}

}  // namespace
}  // namespace headrace::detail

int main(int count, char** arguments) try {
  headrace::detail::time_decoding({arguments + 1, arguments + count});
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
