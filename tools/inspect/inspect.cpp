// A loader does the reading and the decoding, which makes inspecting parallel, ordered and bounded.

#include "headrace/inspect.h"

#include <algorithm>
#include <cstring>

#include "src/base/core/access.h"
#include "src/base/core/elements.h"
#include "src/base/core/fail.h"
#include "src/codecs/formats.h"
#include "src/image/bad_image.h"
#include "src/loader/engine.h"
#include "src/plan/cache/records.h"
#include "src/stream/declarations.h"
#include "src/stream/failure.h"
#include "src/stream/table/column_stats.h"

namespace headrace {
namespace detail {
namespace {

/// What decoding found out about one image. It passes through a batch as bytes.
struct ImageFacts {
  /// A literal, as in "JPEG".
  std::string_view format;
  Size stored;
  int orientation = 1;
};

/// Decodes all of a record that holds an encoded image. For any other, the format is empty.
ImageFacts examine(const Record& record, const PixelForm& form, Damage damage, Scratch& scratch) {
  if (const auto* file = std::get_if<EncodedImage>(&record)) {
    const VerifiedImage image = verify_image(file->bytes, scratch, form, damage);
    return {image.format, image.pixels.size, image.orientation};
  }
  const auto* indexed = std::get_if<const IndexedJpeg*>(&record);
  if (indexed == nullptr) return {};
  const JpegFormat& format = *(*indexed)->format;
  convert_rgb(decode_indexed(**indexed, Window::whole(format.grid.image), scratch), form, scratch);
  return {"JPEG", format.grid.image, format.orientation};
}

/// Gives the bytes of a record's `ImageFacts`, and then those of its upright shape.
class ExamineStep final : public RecordStep {
 public:
  explicit ExamineStep(const SourceSpec& source)
      : RecordStep("inspect", {source.name}), declared_(source.shape), form_(usual_form(source)) {}

  Bytes convert(const Record& record, const PlacedExample& example,
                Scratch& scratch) const override {
    ImageFacts facts = examine(record, form_, damage_for(example), scratch);
    if (example.reader.ignores_orientation(example.index)) facts.orientation = 1;
    Shape shape(shape_of(record).begin(), shape_of(record).end());
    if (!facts.format.empty()) {
      shape = {form_.channels, facts.stored.height, facts.stored.width};
      if (facts.orientation > 4) std::swap(shape[1], shape[2]);
      if (declared_.size() == 2) shape.erase(shape.begin());
    }
    if (!fits(declared_, shape)) {
      fail<BadImage>("its shape is {}, but its data set's is {}", shape_text(shape),
                     shape_text(declared_));
    }
    const auto lengths = std::as_bytes(std::span(shape));
    const auto bytes = scratch.allocate<std::uint8_t>(sizeof facts + lengths.size());
    std::memcpy(bytes.data(), &facts, sizeof facts);
    std::ranges::copy(lengths, std::as_writable_bytes(bytes).begin() + sizeof facts);
    return bytes;
  }

 private:
  Shape declared_;
  PixelForm form_;
};

/// Adds up what `ExamineStep` found in one source.
class SourceTally {
 public:
  explicit SourceTally(const SourceSpec& spec) : report_{spec}, lengths_(spec.shape.size()) {}

  void add(std::span<const std::byte> examined) {
    ImageFacts facts;
    std::memcpy(&facts, examined.data(), sizeof facts);
    if (!facts.format.empty()) ++report_.formats[std::string(facts.format)];
    if (facts.orientation != 1) ++report_.reoriented;
    for (std::size_t axis = 0; axis < lengths_.size(); ++axis) {
      std::int64_t length = 0;
      std::memcpy(&length, &examined[sizeof facts + axis * sizeof length], sizeof length);
      ++lengths_[axis][length];
    }
    ++count_;
  }

  SourceReport report() const {
    SourceReport report = report_;
    if (!report.spec.is_ragged())
      report.smallest = report.median = report.largest = report.spec.shape;
    if (!report.spec.is_ragged() || count_ == 0) return report;
    for (const Counts& counts : lengths_) {
      auto middle = counts.begin();
      for (std::size_t seen = middle->second; 2 * seen < count_;) seen += (++middle)->second;
      report.smallest.push_back(counts.begin()->first);
      report.median.push_back(middle->first);
      report.largest.push_back(counts.rbegin()->first);
    }
    return report;
  }

 private:
  using Counts = std::map<std::int64_t, std::size_t>;

  SourceReport report_;
  /// How often each axis has had each length.
  std::vector<Counts> lengths_;
  std::size_t count_ = 0;
};

class Inspection {
 public:
  explicit Inspection(const Dataset& dataset)
      : dataset_(dataset), schema_(dataset.schema()), report_{dataset.size(), schema_.classes} {
    for (const SourceSpec& source : schema_.sources) {
      tallies_.emplace_back(source);
      if (holds_labels(source)) report_.examples_per_class.resize(schema_.classes.size());
    }
  }

  InspectReport run(const InspectOptions& options) {
    if (dataset_.size() > 0) read_all(options);
    for (const SourceTally& tally : tallies_) report_.sources.push_back(tally.report());
    const LoaderOptions loader{.workers = options.workers, .memory_budget = options.memory_budget};
    for (const ColumnStats& column : measure_columns(dataset_, loader)) {
      report_.columns.push_back(column.report);
    }
    report_.account = account(dataset_);
    return std::move(report_);
  }

 private:
  /// The labels arrive as they are, and every other source as what was found in it.
  bool holds_labels(const SourceSpec& source) const {
    return !schema_.classes.empty() && source.name == "targets" && source.dtype == DType::int64 &&
           (source.shape.empty() || source.shape == Shape{1});
  }

  void read_all(const InspectOptions& options) {
    Pipeline pipeline;
    for (const SourceSpec& source : schema_.sources) {
      if (holds_labels(source)) continue;
      pipeline |= Access::make<Transformer>(std::make_shared<const ExamineStep>(source));
    }
    // One example a batch, so that a bad one leaves an empty batch in its place.
    const DataStream stream(as_stored(dataset_), SequentialScheme{.batch_size = 1},
                            {.on_error = OnError::skip});
    Engine engine(stream | pipeline, {.workers = options.workers,
                                      .memory_budget = options.memory_budget,
                                      .on_bad_example = [this](const BadExample& bad) {
                                        report_.bad.push_back(bad);
                                      }});
    const std::uint64_t loop = engine.begin_loop();
    for (std::size_t index = 0; index < dataset_.size(); ++index) {
      try {
        if (const Batch batch = *engine.next(loop); batch.size() > 0) add(batch);
      } catch (const IoError& error) {
        // A loader skips only faults that last, but a report should have the others too.
        report_.bad.push_back(bad_example(*Access::impl(dataset_), index, error.what()));
      }
      if (options.on_progress) options.on_progress(index + 1);
    }
  }

  void add(const Batch& batch) {
    if (schema_.contains("targets") && holds_labels(schema_["targets"]) && !add_label(batch))
      return;
    for (std::size_t source = 0; source < tallies_.size(); ++source) {
      const auto* examined = std::get_if<RaggedTensor>(&batch.sources()[source].data);
      if (examined != nullptr) tallies_[source].add(examined->values().bytes());
    }
  }

  /// Counts an example's label. Returns false if that makes the example bad.
  bool add_label(const Batch& batch) {
    const std::int64_t label = batch["targets"].values<std::int64_t>()[0];
    if (label < 0 || label >= std::ssize(schema_.classes)) {
      report_.bad.push_back(
          {batch.keys()[0], fmt::format("its label is {}, and there are {} classes", label,
                                        schema_.classes.size())});
      return false;
    }
    ++report_.examples_per_class[label];
    return true;
  }

  const Dataset& dataset_;
  const Schema& schema_;
  std::vector<SourceTally> tallies_;
  InspectReport report_;
};

}  // namespace
}  // namespace detail

InspectReport inspect(const Dataset& dataset, const InspectOptions& options) {
  return detail::Inspection(dataset).run(options);
}

}  // namespace headrace
