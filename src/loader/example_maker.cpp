#include "src/loader/example_maker.h"

#include <algorithm>

#include "src/base/core/elements.h"
#include "src/system/machine/floating_point.h"

namespace headrace::detail {
namespace {

bool is_unread(const Loaded& loaded) {
  return std::holds_alternative<const UnreadImage*>(loaded.record);
}

/// An example is a hit if the cache had something of it, and lacked nothing.
void count_cache_use(std::span<const Loaded> records, Costs& costs) {
  if (std::ranges::any_of(records, &Loaded::is_miss)) {
    ++costs.cache_misses;
  } else if (std::ranges::any_of(records, &Loaded::is_hit)) {
    ++costs.cache_hits;
  }
}

}  // namespace

ExampleMaker::ExampleMaker(const BatchSetting& setting, const LoaderOptions& options)
    : setting_(setting),
      stream_(*setting.stream),
      segment_(stream_.segments[0]),
      cache_(std::make_unique<Cache>(options.cache_bytes, stream_.reader->size())) {
  if (stream_.feed != nullptr) return;
  const DefaultFloatingPoint floating_point;  // The plans compute their look-up tables here.
  const auto add_plan = [&](std::vector<SlotSpec> outputs, ExamplePlan::Options chosen) {
    chosen.verifies = stream_.options.verify;
    chosen.entry_point_bytes = setting.budget.limit() / 2 / (segment_.gates.size() + 1);
    plans_.emplace_back(segment_, std::move(outputs), chosen, *stream_.reader, cache_.get());
    record_starts_.push_back(record_starts_.back() + plans_.back().inputs().size());
  };
  for (const PlacedGate& gate : segment_.gates) {
    add_plan(gate.sources, {.step_count = gate.steps_before});
  }
  add_plan(segment_.outputs(), {.next_read = NextRead::later});
  is_uneven_ = plans_.size() > 1 || plans_.back().has_plain_steps();
  const auto needs_read = [&](const PlanInput& input) {
    return !stream_.reader->is_in_memory(input.slot);
  };
  reads_in_parts_ =
      stream_.reader->is_packed() || std::ranges::count_if(plans_.back().inputs(), needs_read) > 1;
  // A tail's passes need the values.
  if (!setting.tail.is_empty()) return;
  for (std::size_t source = 0; source < segment_.schema.sources.size(); ++source) {
    if (auto table = plans_.back().byte_table(source)) {
      byte_tables_.emplace(segment_.schema.sources[source].name, std::move(*table));
    }
  }
}

std::span<Loaded> ExampleMaker::records_for(std::size_t plan, std::vector<Loaded>& records) const {
  records.resize(record_starts_.back());
  return std::span(records).subspan(record_starts_[plan], plans_[plan].inputs().size());
}

void ExampleMaker::prefetch(std::size_t index) const {
  for (const PlanInput& input : plans_[0].inputs()) {
    if (input.record_cache != nullptr) input.record_cache->prefetch(index);
    if (input.array_cache != nullptr) input.array_cache->prefetch(index);
    stream_.reader->prefetch(index, input.slot);
  }
}

bool ExampleMaker::is_cached(std::size_t index) const {
  const auto is_at_hand = [&](const PlanInput& input) {
    return (input.record_cache != nullptr && input.record_cache->find(index) != nullptr) ||
           (input.array_cache != nullptr && input.array_cache->find(index)) ||
           stream_.reader->is_in_memory(input.slot);
  };
  return std::ranges::all_of(plans_, [&](const ExamplePlan& plan) {
    return std::ranges::all_of(plan.inputs(), is_at_hand);
  });
}

void ExampleMaker::read_ahead(const PlacedExample& example, const Fetch& fetch, ExampleState& state,
                              FetchedRow& fetched) const {
  for (std::size_t number = 0; number < plans_.size(); ++number) {
    const std::span<Loaded> records = records_for(number, fetched.records);
    try {
      plans_[number].fetch(example, fetch, records);
      if (std::ranges::none_of(records, is_unread)) continue;
      // Only the windows are kept. The worker draws the same again, which costs far less than this
      // read, and so can start again from the records whenever it is refused memory.
      plans_[number].draw(example, records, fetch.scratch(), state);
      plans_[number].read(fetch, state, records);
    } catch (const OutOfBudget&) {
      throw;
    } catch (...) {
      fetched.error = std::current_exception();
      fetched.failed_plan = number;
      return;
    }
  }
}

ExampleMaker::Result ExampleMaker::make(PendingBatch& batch, std::size_t row,
                                        const PlacedExample& example, const Fetch& fetch,
                                        FetchedRow* fetched, std::vector<Loaded>& records_of_all,
                                        Workspace& workspace, Costs& costs) const {
  for (std::size_t number = 0; number < plans_.size(); ++number) {
    const ExamplePlan& plan = plans_[number];
    const std::span<Loaded> records = records_for(number, records_of_all);
    if (fetched != nullptr && fetched->error && fetched->failed_plan == number) {
      std::rethrow_exception(std::exchange(fetched->error, nullptr));
    }
    if (fetched == nullptr && !plan.fetch(example, fetch, records)) return Result::pending;
    const bool reads_windows = fetched == nullptr && std::ranges::any_of(records, is_unread);
    // Reading the clock twice would show on a crop from a pack.
    if (!reads_windows) workspace.timer.charge(read_stage);
    plan.draw(example, records, workspace.scratch, workspace.example);
    if (reads_windows) {
      if (!plan.read(fetch, workspace.example, records)) return Result::pending;
      workspace.timer.charge(read_stage);
    }
    if (number == segment_.gates.size()) {
      fill_row(batch, row, example, records, workspace);
    } else if (!passes_gate(segment_.gates[number], plan, example, records, workspace)) {
      return Result::turned_away;
    }
  }
  count_cache_use(records_of_all, costs);
  return Result::made;
}

void ExampleMaker::fill_row(PendingBatch& batch, std::size_t row, const PlacedExample& example,
                            std::span<const Loaded> records, Workspace& workspace) const {
  std::vector<Piece> pieces(setting_.layout.has_ragged ? segment_.schema.sources.size() : 0);
  const auto destination = [&](std::size_t source, const Shape& shape) -> ExamplePlan::Target {
    if (!setting_.layout.slots[source].is_ragged) {
      return {batch.slot(source, row), batch.has_as_bytes(source)};
    }
    const DType dtype = segment_.schema.sources[source].dtype;
    pieces[source].lease = setting_.budget.take(byte_count(dtype, shape), Use::stored);
    pieces[source].tensor = uninitialised_tensor(dtype, shape);
    return {pieces[source].tensor.bytes().data()};
  };
  plans_.back().make(example, records, workspace, destination);
  if (!pieces.empty()) batch.store(row, pieces);
}

StoredForm ExampleMaker::stored_form(const PlacedExample& example,
                                     std::span<const Loaded> records) const {
  using Form = LoaderFacts::Form;
  const CustomCode* code = example.reader.custom(example.index).code;
  const CustomTraits* custom = code != nullptr ? &code->traits() : nullptr;
  if (std::ranges::any_of(records, &Loaded::is_hit)) return {};
  if (custom == nullptr && example.reader.is_packed()) {
    return {Form::pack, example.reader.extent(example.index).value_or(Extent{}).size};
  }
  StoredForm stored{Form::arrays};
  stored.custom = custom;
  const std::span<const PlanInput> inputs = plans_.back().inputs();
  for (std::size_t number = 0; number < inputs.size(); ++number) {
    const Loaded& loaded = records.last(inputs.size())[number];
    if (example.reader.is_in_memory(inputs[number].slot) || is_unread(loaded)) continue;
    if (std::holds_alternative<EncodedImage>(loaded.record)) stored.form = Form::image_files;
    stored.bytes += bytes_to_keep(loaded.record, size_of(inputs[number].stored_type));
  }
  return stored;
}

void ExampleMaker::describe(LoaderFacts& facts) const {
  facts.cache_capacity = cache_->capacity();
  for (const ExamplePlan& plan : plans_) {
    for (const PlacedStep* last : plan.prefix_ends()) {
      if (last->output.is_ragged()) continue;
      facts.prefix_bytes += static_cast<double>(stream_.reader->size()) *
                            byte_count(last->output.dtype, last->output.shape);
      facts.prefix_end = std::max(facts.prefix_end, last->stage + 1);
    }
  }
}

void ExampleMaker::report(Profile& profile) const {
  for (const ExamplePlan& plan : plans_) {
    for (std::size_t output = 0; output < plan.outputs().size(); ++output) {
      profile.plan +=
          (&plan != &plans_.back() ? "to filter by " : "") + plan.describe(output) + '\n';
    }
  }
  profile.cache.capacity = cache_->capacity();
  profile.cache.bytes = cache_->bytes();
  if (const CustomTraits* refused = cache_->determinism().refused())
    profile.cache.refused = refused->name;
}

}  // namespace headrace::detail
