#include "training/run/loop/loader_state.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace headrace::detail {
namespace {

/// A state is flat, and printing a deeply nested value would overflow the stack.
nlohmann::json parse_flat_state(const std::string& state) {
  using Json = nlohmann::json;
  const auto is_shallow = [](int depth, Json::parse_event_t, const Json&) { return depth < 2; };
  return Json::parse(state, is_shallow, false);
}

/// 0 where the state is damaged, which the loader goes on to say.
std::size_t count_in_state(const nlohmann::json& json, const char* name) {
  return json.contains(name) && json[name].is_number_unsigned() ? json[name].get<std::size_t>() : 0;
}

}  // namespace

std::optional<OrderSettings> order_settings_in(const std::string& state) {
  const nlohmann::json json = parse_flat_state(state);
  const std::size_t ranks = count_in_state(json, "ranks");
  if (ranks == 0 || !json.contains("seed") || !json["seed"].is_string()) return std::nullopt;
  return OrderSettings{json["seed"].get<std::string>(),
                       count_in_state(json, "global_batch_size") / ranks};
}

std::string state_for_ranks(const std::string& state, const DataStream& stream, std::size_t ranks,
                            const OnNotice& on_notice) {
  nlohmann::json json = parse_flat_state(state);
  const std::size_t before = count_in_state(json, "global_batch_size");
  const std::size_t now = stream.batch_size() * ranks;
  if (count_in_state(json, "ranks") == ranks || before == 0) return state;
  // The loader would refuse a pipeline that mixes examples, since they now get other partners.
  json["ranks"] = ranks;
  if (before == now) return json.dump();
  const std::string advice =
      before % ranks == 0 ? fmt::format("; --batch-size {} would keep it", before / ranks) : "";
  if (on_notice) {
    on_notice(fmt::format("warning: with {} ranks, the global batch goes from {} to {}{}", ranks,
                          before, now, advice));
  }
  json["global_batch_size"] = now;
  // The epoch's order is the same, so this repeats less than a batch and leaves nothing out.
  json["examples"] = count_in_state(json, "examples") / now * now;
  return json.dump();
}

}  // namespace headrace::detail
