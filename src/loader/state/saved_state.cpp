#include "src/loader/state/saved_state.h"

#include <algorithm>
#include <sstream>

#include <nlohmann/json.hpp>

#include "src/base/core/fail.h"
#include "src/base/random/hash.h"

namespace headrace::detail {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::string_view state_format = "headrace loader state";
constexpr std::uint64_t state_version = 2;

/// No state is near this long.
constexpr std::size_t longest_state = 1 << 20;

/// A fitted pipeline may hold whole vocabularies.
std::string brief(std::string text) {
  constexpr std::size_t longest = 1000;
  if (text.size() <= longest) return text;
  const std::uint64_t hash = hash_bytes(std::as_bytes(std::span(text)));
  return fmt::format("{}... {:016x}", text.substr(0, longest), hash);
}

/// What a run must share with the one that it continues. Numbers that need all 64 bits are text,
/// which every JSON tool keeps whole.
Json run_of(const StreamDescription& stream, std::uint64_t data) {
  return {{"data", fmt::format("{:016x}", data)},
          {"scheme", stream.ordering->text()},
          {"examples_per_epoch", stream.epoch_size()},
          {"global_batch_size", stream.shares.global_batch_size()},
          {"drop_last", stream.ordering->grouping().drop_last},
          {"pipeline", brief(to_string(stream.pipeline))},
          {"seed", std::to_string(stream.options.seed)},
          {"random_version", random_version}};
}

/// Source names need not be UTF-8, but JSON must.
std::string text_of(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

const Json& field(const Json& state, const std::string& name) {
  const auto found = state.find(name);
  if (found == state.end() || !found->is_primitive()) {
    fail<DataError>("loader state: it is damaged: '{}' is missing", name);
  }
  return *found;
}

std::uint64_t count_in(const Json& state, const std::string& name) {
  const Json& value = field(state, name);
  if (value.is_number_unsigned()) return value.get<std::uint64_t>();
  fail<DataError>("loader state: it is damaged: '{}' is {}", name, text_of(value));
}

Json parse_state(std::string_view text) {
  // A state is flat, and copying a deeply nested value would overflow the stack.
  const auto is_shallow = [](int depth, Json::parse_event_t, const Json&) { return depth < 2; };
  Json state = text.size() > longest_state ? Json() : Json::parse(text, is_shallow, false);
  if (!state.is_object() || !state.contains("format") || state["format"] != state_format) {
    fail<DataError>("loader state: it is cut off, or not JSON that Loader::state wrote");
  }
  const std::uint64_t version = count_in(state, "version");
  if (version == 0 || version > state_version) {
    fail<DataError>("loader state: it has version {}, and this release reads up to {}", version,
                    state_version);
  }
  return state;
}

void check_same_run(const Json& state, const StreamDescription& stream, std::uint64_t data) {
  const Json run = run_of(stream, data);
  for (const auto& [name, ours] : run.items()) {
    const std::string theirs = text_of(field(state, name));
    if (theirs == text_of(ours)) continue;
    if (name == "data") {
      fail<UsageError>(
          "loader state: it is from other data: the number of examples, their "
          "order, keys, labels or contents differ");
    }
    fail<UsageError>("loader state: its {} is {}, but this stream's is {}", name, theirs,
                     text_of(ours));
  }
  const std::uint64_t ranks = count_in(state, "ranks");
  if (ranks == stream.options.shard.count) return;
  for (const Segment& segment : stream.segments) {
    if (!segment.batch_step || !segment.batch_step->step->mixes_examples()) continue;
    fail<UsageError>(
        "loader state: {} mixes the examples of a batch, so it needs the same {} "
        "ranks, not {}",
        segment.batch_step->step->name(), ranks, stream.options.shard.count);
  }
}

constexpr std::string_view no_hash = "-";

std::string hash_text(std::optional<std::uint64_t> hash) {
  return hash ? fmt::format("{:016x}", *hash) : std::string(no_hash);
}

std::string sources_text(const Fingerprint& data) {
  std::string text;
  for (const auto& hash : data.sources) text += (text.empty() ? "" : " ") + hash_text(hash);
  return text;
}

/// A source has a hash only in some of the forms that its data may be stored in.
void check_same_values(const Json& state, const Schema& schema, const Fingerprint& data) {
  const Json& hashes = field(state, "sources");
  std::istringstream saved(hashes.is_string() ? hashes.get<std::string>() : "");
  for (std::size_t source = 0; source < data.sources.size(); ++source) {
    std::string theirs;
    if (!(saved >> theirs)) fail<DataError>("loader state: it is damaged: 'sources' is too short");
    const std::string ours = hash_text(data.sources[source]);
    if (theirs == ours || theirs == no_hash || ours == no_hash) continue;
    fail<UsageError>(
        "loader state: it is from other data: some values of '{}' have changed; put the data back "
        "as it was, or begin a new run",
        schema.sources[source].name);
  }
}

/// Only the ranks that kept examples back know which those are.
BatchPlace with_kept_back(BatchPlace place, const Json& state, const StreamDescription& stream) {
  const bool is_version_1 = count_in(state, "version") == 1;
  const bool has_count = !is_version_1 || state.contains("kept_back");
  const std::uint64_t theirs = has_count ? count_in(state, "kept_back") : 0;
  const std::uint64_t ours = stream.shares.kept_back(place);
  const std::uint64_t ranks = count_in(state, "ranks");
  const bool has_same_ranks = ranks == stream.options.shard.count;
  if (theirs == ours && (ours == 0 || has_same_ranks)) return place;
  if (theirs > 0) {
    fail<UsageError>(
        "loader state: its ranks have kept examples back for the epoch's last batch; resume it "
        "with the same {} ranks, and the remainder keep",
        ranks);
  }
  if (!has_same_ranks && !is_version_1) {
    fail<UsageError>(
        "loader state: fewer examples are left of its epoch than there are ranks; resume it with "
        "the same {} ranks, or set the shard's remainder to pad, drop or allow_empty",
        ranks);
  }
  place.lacks_kept_back = true;
  return place;
}

}  // namespace

std::string write_state(const StreamDescription& stream, const Fingerprint& data,
                        BatchPlace place) {
  Json state = {{"format", state_format},
                {"version", state_version},
                {"epoch", place.epoch},
                {"examples", place.index * stream.shares.global_batch_size()},
                {"kept_back", stream.shares.kept_back(place)},
                {"ranks", stream.options.shard.count}};
  state.update(run_of(stream, data.sample));
  state["sources"] = sources_text(data);
  return text_of(state);
}

BatchPlace read_state(const StreamDescription& stream, const Fingerprint& data,
                      std::string_view text) {
  const Json state = parse_state(text);
  check_same_run(state, stream, data.sample);
  if (count_in(state, "version") > 1) check_same_values(state, stream.reader->schema(), data);
  const std::uint64_t epoch = count_in(state, "epoch");
  if (epoch > last_start_epoch)
    fail<DataError>("loader state: it is damaged: its epoch is {}", epoch);
  const std::uint64_t examples = count_in(state, "examples");
  const std::size_t round = stream.shares.global_batch_size();
  if (examples % round != 0 || examples >= stream.epoch_size()) {
    fail<DataError>("loader state: it is damaged: no batch starts after {} examples", examples);
  }
  const BatchPlace place = with_kept_back({epoch, examples / round}, state, stream);
  // With more ranks, all that is left of the epoch may be a remainder to drop.
  return place.index < stream.shares.batches() ? place : BatchPlace{epoch + 1, 0};
}

}  // namespace headrace::detail
