// A loader does the reading and the encoding, which makes packing parallel, ordered and bounded.

#include <algorithm>
#include <limits>

#include "datasets/pack/catalog.h"
#include "datasets/pack/table_section.h"
#include "headrace/atomic_file.h"
#include "headrace/loader.h"
#include "headrace/pack.h"
#include "headrace/paths.h"
#include "src/base/core/access.h"
#include "src/base/core/fail.h"
#include "src/base/random/permutation.h"
#include "src/plan/cache/records.h"
#include "src/stream/custom_code.h"
#include "src/stream/declarations.h"
#include "src/stream/description.h"
#include "src/stream/example_operations.h"
#include "src/stream/failure.h"
#include "src/stream/step.h"
#include "tools/pack/record_writer.h"

namespace headrace {
namespace detail {
namespace {

class EncodeStep final : public RecordStep {
 public:
  EncodeStep(const SourceSpec& source, const PackOptions& options)
      : RecordStep("pack", {source.name}),
        spec_(source),
        jpeg_quality_(source.kind == SourceKind::image ? options.jpeg_quality : std::nullopt) {}

  Bytes convert(const Record& record, const PlacedExample& example,
                Scratch& scratch) const override {
    const Damage damage = damage_for(example);
    if (!is_encoded(record) || !example.reader.ignores_orientation(example.index)) {
      return encode_record(record, spec_, jpeg_quality_, damage, scratch).bytes;
    }
    const Record stored = without_orientation(record, spec_, damage, scratch);
    return encode_record(stored, spec_, std::nullopt, damage, scratch).bytes;
  }

 private:
  SourceSpec spec_;
  std::optional<int> jpeg_quality_;
};

/// Encodes what a pipeline has made of a source, where `EncodeStep` takes the stored record.
class EncodeResultStep final : public Step {
 public:
  EncodeResultStep(const SourceSpec& source, const PackOptions& options)
      : Step("pack", {source.name}), encoder_(source, options) {}

  SourceSpec output(SourceSpec input) const override { return encoder_.output(std::move(input)); }
  Tensor apply(Tensor input, const StepCall& call) const override {
    return encoder_.apply(std::move(input), call);
  }

 private:
  EncodeStep encoder_;
};

/// One example a batch, so that a bad one leaves an empty batch in its place.
DataStream stream_to_pack(const Dataset& dataset, const PackOptions& options) {
  const bool is_plain = options.pipeline.transformers().empty();
  const DataStream stream =
      DataStream(is_plain ? as_stored(dataset) : dataset, SequentialScheme{.batch_size = 1},
                 {.on_error = options.on_error}) |
      options.pipeline;
  const std::vector<Segment>& segments = Access::impl(stream)->segments;
  if (segments.size() > 1 || segments[0].regrouping) {
    throw UsageError(
        "pack: its pipeline must work on one example at a time; mix, pad and filter when loading");
  }
  for (const PlacedStep& placed : segments[0].steps) {
    const auto* step = placed.as<Step>();
    const bool may_draw =
        step != nullptr ? !step->is_deterministic()
                        : placed.as<Choice>() != nullptr || placed.as<ExampleStep>() != nullptr;
    if (!may_draw) continue;
    fail<UsageError>(
        "pack: {} may differ from epoch to epoch, and the pack would keep one result; apply it "
        "when loading",
        placed.operation->name());
  }
  return stream;
}

/// What a pipeline gives is upright, so a declaration about EXIF's turns no longer holds.
Schema schema_to_pack(const DataStream& stream) {
  Schema schema = stream.schema();
  for (SourceSpec& source : schema.sources) source.is_upright.reset();
  return schema;
}

/// Whether one of a source's values is bad, as a missing label is. Only a record can mark that.
bool has_bad_value(const Reader& reader, std::size_t source) {
  Budget unlimited(std::numeric_limits<std::size_t>::max());
  Scratch scratch(unlimited, Use::scratch);
  for (std::size_t index = 0; index < reader.size(); ++index) {
    try {
      reader.fetch_whole(index, source, scratch);
    } catch (const std::exception&) {
      const Failure failure = current_failure(reader, index);
      if (failure.bad) return true;
      std::rethrow_exception(failure.error);
    }
    scratch.reset();
  }
  return false;
}

/// A catalogue whose tables have their final size, and are still to be filled.
Catalog start_catalog(const Reader& reader, const DataStream& stream, const PackOptions& options) {
  const bool is_plain = options.pipeline.transformers().empty();
  Catalog catalog{.schema = is_plain ? reader.schema() : schema_to_pack(stream)};
  if (is_plain) catalog.table = facts_to_pack(reader);
  for (std::size_t index = 0; index < reader.size(); ++index) {
    catalog.keys += reader.key(index);
    catalog.key_ends.push_back(catalog.keys.size());
  }
  for (const SourceSpec& spec : catalog.schema.sources) {
    const std::size_t source = catalog.columns.size();
    Catalog::Column& column = catalog.columns.emplace_back();
    column.is_inline =
        is_as_small_as_a_label(spec) &&
        (options.on_error == OnError::fail || (is_plain && !has_bad_value(reader, source)));
    if (column.is_inline) column.example_bytes = byte_count(spec.dtype, spec.shape);
    column.values.resize(reader.size() * column.example_bytes);
    column.places.resize(column.is_inline ? 0 : reader.size());
  }
  return catalog;
}

Dataset in_random_order(const Dataset& dataset) {
  const Permutation order(dataset.size(), Random(1, "pack_order", {}));
  std::vector<std::size_t> indices(dataset.size());
  for (std::size_t place = 0; place < indices.size(); ++place) indices[place] = order(place);
  return subset(dataset, indices);
}

class PackWriter {
 public:
  PackWriter(const Dataset& dataset, const std::filesystem::path& path, const PackOptions& options)
      : stream_(stream_to_pack(dataset, options)),
        reader_(*Access::impl(dataset)),
        options_(options),
        file_(path),
        catalog_(start_catalog(reader_, stream_, options)),
        report_{.examples = dataset.size(), .bytes = catalog_.serialise().size()} {}

  PackReport write() {
    Loader loader(stream_ | encoders(),
                  {.workers = options_.workers,
                   .memory_budget = options_.memory_budget,
                   .on_bad_example = [this](const BadExample& bad) { note_bad(bad); }});
    std::size_t index = 0;
    for (const Batch& batch : loader) {
      for (std::size_t source = 0; source < catalog_.columns.size(); ++source) {
        add(index, source, batch.size() > 0 ? &batch : nullptr);
      }
      scratch_.reset();
      ++index;
      if (options_.on_progress) options_.on_progress(index);
    }
    file_.write(0, catalog_.serialise());
    file_.commit();
    return report_;
  }

 private:
  Pipeline encoders() const {
    Pipeline pipeline;
    for (std::size_t source = 0; source < catalog_.columns.size(); ++source) {
      if (catalog_.columns[source].is_inline) continue;
      const SourceSpec& spec = catalog_.schema.sources[source];
      if (options_.pipeline.transformers().empty()) {
        pipeline |= Access::make<Transformer>(std::make_shared<const EncodeStep>(spec, options_));
      } else {
        pipeline |=
            Access::make<Transformer>(std::make_shared<const EncodeResultStep>(spec, options_));
      }
    }
    return pipeline;
  }

  void note_bad(BadExample bad) {
    if (bad.error.starts_with(marked_bad)) bad.error.erase(0, marked_bad.size());
    report_.bad.push_back(std::move(bad));
  }

  /// `batch` is null for a bad example.
  void add(std::size_t index, std::size_t source, const Batch* batch) {
    Catalog::Column& column = catalog_.columns[source];
    if (column.is_inline) {
      const std::byte* value = batch
                                   ? std::get<Tensor>(batch->sources()[source].data).bytes().data()
                                   : fetch_inline(index, source);
      std::copy_n(
          value, column.example_bytes,
          std::as_writable_bytes(std::span(column.values)).data() + index * column.example_bytes);
      return;
    }
    const EncodedRecord record =
        batch ? EncodedRecord{std::get<RaggedTensor>(batch->sources()[source].data)
                                  .values()
                                  .values<std::uint8_t>()}
              : encode_bad_record(report_.bad.back().error, scratch_);
    const Bytes bytes = record.head_and_body();
    column.places[index] = {report_.bytes, record.head_bytes(),
                            static_cast<std::uint32_t>(bytes.size() - record.head_bytes()),
                            checksum(bytes.first(record.head_bytes()))};
    file_.write(report_.bytes, bytes);
    report_.bytes += bytes.size();
    if (record.kind() == RecordKind::image_file) ++report_.unindexed_images;
  }

  /// A bad example still has these values, or they would not be inline.
  const std::byte* fetch_inline(std::size_t index, std::size_t source) {
    return std::get<ArrayRecord>(reader_.fetch_whole(index, source, scratch_)).data;
  }

  DataStream stream_;
  const Reader& reader_;
  const PackOptions& options_;
  AtomicFile file_;
  Catalog catalog_;
  PackReport report_;
  Budget unlimited_{std::numeric_limits<std::size_t>::max()};
  Scratch scratch_{unlimited_, Use::scratch};
};

}  // namespace
}  // namespace detail

PackReport pack(const Dataset& dataset, const std::filesystem::path& path,
                const PackOptions& options) {
  using detail::fail;
  if (dataset.size() == 0) fail<UsageError>("pack: the data set has no examples");
  if (const int quality = options.jpeg_quality.value_or(1); quality < 1 || quality > 100) {
    fail<UsageError>("pack: jpeg_quality must be from 1 to 100, got {}", quality);
  }
  if (options.on_error == OnError::substitute) {
    fail<UsageError>("pack: it cannot substitute; skip, and substitute when loading the pack");
  }
  if (is_remote(path)) {
    fail<UsageError>("pack: {} is a URL; write a local file, and upload it", shown_path(path));
  }
  std::error_code absent;
  if (std::filesystem::file_size(path, absent) > 0 && !absent && !detail::is_pack(path)) {
    fail<UsageError>("pack: {} is no pack, so it is not replaced; remove it first", path.native());
  }
  detail::require_deterministic(*detail::Access::impl(dataset), "pack");
  const Dataset ordered = options.shuffle ? detail::in_random_order(dataset) : dataset;
  return detail::PackWriter(ordered, path, options).write();
}

}  // namespace headrace
