#include "src/loader/example_maker.h"

#include <algorithm>

#include "src/base/core/elements.h"
#include "src/codecs/formats.h"
#include "src/plan/gates.h"
#include "src/system/machine/floating_point.h"

namespace headrace::detail {

ExampleMaker::ExampleMaker(const BatchSetting& setting, const LoaderOptions& options)
    : setting_(setting),
      stream_(*setting.stream),
      segment_(stream_.segments[0]),
      cache_(std::make_unique<Cache>(options.cache_bytes, stream_.reader->size())),
      blocks_(BlockBuffer::make(setting)) {
  if (stream_.feed != nullptr) return;
  const DefaultFloatingPoint for_the_tables;
  for (const PlacedGate& gate : segment_.gates) {
    for (const Chain& chain : gate.chains) sources_.emplace_back(*stream_.reader, chain, *cache_);
  }
  gate_sources_ = sources_.size();
  for (const Chain& chain : segment_.chains) sources_.emplace_back(*stream_.reader, chain, *cache_);
  is_uneven_ = has_gates() || std::ranges::any_of(sources_, &SourceLoader::has_plain_steps);
  // A tail's passes need the values.
  if (!setting.tail.is_empty()) return;
  for (std::size_t source = 0; source < segment_.chains.size(); ++source) {
    if (auto table = byte_sources_.emplace_back(sources_[gate_sources_ + source]).take_table()) {
      byte_tables_.emplace(segment_.chains[source].name, std::move(*table));
    }
  }
}

std::uint64_t ExampleMaker::fetch(Part part, const PlacedExample& example, Fetch::Waiting waiting,
                                  Scratch& scratch, Route& route,
                                  std::vector<Loaded>& records) const {
  const auto read_buffered = [&](const Extent& extent, std::uint8_t* buffer) {
    return blocks_ != nullptr && blocks_->read(example, waiting, extent, buffer);
  };
  records.resize(sources_.size());
  const std::size_t end = part == Part::gates ? gate_sources_ : sources_.size();
  std::uint64_t bytes = 0;
  for (std::size_t source = part == Part::gates ? 0 : gate_sources_; source < end; ++source) {
    const SourceLoader& loader = sources_[source];
    const auto choose_window = [&](Size stored, int orientation) {
      // Reading all of a packed image checks all of its checksums.
      if (stream_.options.verify) return Window::whole(stored);
      return loader.window_for(records[source], stored, orientation, example, route);
    };
    const Fetch fetch(scratch, waiting, choose_window, read_buffered, &example.stop);
    loader.fetch(example, fetch, records[source]);
    bytes += fetch.bytes_read();
  }
  return bytes;
}

bool ExampleMaker::passes_gates(const PlacedExample& example, std::span<const Loaded> records,
                                Workspace& workspace) const {
  std::size_t first = 0;
  for (const PlacedGate& gate : segment_.gates) {
    const auto run_chain = [&](std::size_t chain, Destination destination) {
      run(sources_[first + chain], records[first + chain], example, workspace, destination);
    };
    if (!passes_gate(gate, example, workspace, run_chain)) return false;
    first += gate.chains.size();
  }
  return true;
}

void ExampleMaker::fill_row(PendingBatch& batch, std::size_t row, const PlacedExample& example,
                            std::span<const Loaded> records, Workspace& workspace) const {
  const std::size_t count = segment_.chains.size();
  std::vector<Piece> pieces(setting_.layout.has_ragged ? count : 0);
  for (std::size_t source = 0; source < count; ++source) {
    const auto destination = [&](const Shape& shape) {
      if (!setting_.layout.slots[source].is_ragged) return batch.slot(source, row);
      const DType dtype = segment_.schema.sources[source].dtype;
      pieces[source].lease = setting_.budget.take(byte_count(dtype, shape), Use::stored);
      pieces[source].tensor = uninitialised_tensor(dtype, shape);
      return pieces[source].tensor.bytes().data();
    };
    const std::size_t record = gate_sources_ + source;
    run(batch.has_as_bytes(source) ? byte_sources_[source] : sources_[record], records[record],
        example, workspace, destination);
  }
  if (!pieces.empty()) batch.store(row, pieces);
}

void ExampleMaker::run(const SourceLoader& source, const Loaded& loaded,
                       const PlacedExample& example, Workspace& workspace,
                       Destination destination) const {
  // What is in the cache was verified on its way there.
  if (stream_.options.verify && !loaded.is_hit()) {
    if (const auto* file = std::get_if<EncodedImage>(&loaded.record)) {
      verify_image(file->bytes, workspace.scratch);
      workspace.laps.charge(decode_stage);
    }
  }
  source.run(loaded, example, workspace, destination);
}

StoredForm ExampleMaker::stored_form(const PlacedExample& example,
                                     std::span<const Loaded> records) const {
  using Form = Situation::Form;
  if (std::ranges::any_of(records, &Loaded::is_hit)) return {};
  if (example.reader.is_packed()) {
    return {Form::pack, example.reader.extent(example.index).value_or(Extent{}).size};
  }
  StoredForm stored{Form::arrays};
  for (std::size_t source = 0; source < segment_.chains.size(); ++source) {
    const Chain& chain = segment_.chains[source];
    if (example.reader.is_in_memory(chain.source)) continue;
    const Record& record = records[gate_sources_ + source].record;
    if (std::holds_alternative<EncodedImage>(record)) stored.form = Form::image_files;
    stored.bytes += bytes_to_keep(record, size_of(chain.input.dtype));
  }
  return stored;
}

void ExampleMaker::describe(Situation& situation) const {
  situation.cache_capacity = cache_->capacity();
  for (const SourceLoader& source : sources_) {
    const PlacedStep* last = source.last_of_prefix();
    if (last == nullptr || last->output.is_ragged()) continue;
    situation.prefix_bytes += static_cast<double>(stream_.reader->size()) *
                              byte_count(last->output.dtype, last->output.shape);
    situation.prefix_end = std::max(situation.prefix_end, last->stage + 1);
  }
}

void ExampleMaker::report(Profile& profile) const {
  for (std::size_t source = 0; source < sources_.size(); ++source) {
    profile.plan += (source < gate_sources_ ? "to filter by " : "") + sources_[source].describe();
    profile.plan += '\n';
  }
  profile.cache.capacity = cache_->capacity();
  profile.cache.bytes = cache_->bytes();
}

}  // namespace headrace::detail
