#include "train_ranks.h"

#include <algorithm>
#include <iostream>
#include <optional>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "progress.h"

namespace headrace::cli {
namespace {

/// Drops what is written to standard error while it lives.
class Silence {
 public:
  Silence() : buffer_(std::cerr.rdbuf(nullptr)) {}
  Silence(const Silence&) = delete;
  Silence& operator=(const Silence&) = delete;
  ~Silence() { std::cerr.rdbuf(buffer_); }

 private:
  std::streambuf* buffer_;
};

}  // namespace

void run_on_each_rank(const Ranks& ranks, const std::function<void()>& command) {
  std::optional<Silence> silence;
  if (ranks.rank() > 0) silence.emplace();
  try {
    ranks.together(command);
  } catch (const std::exception&) {
    // This throws only if the ranks have lost touch, so that each must speak for itself. Otherwise
    // rank 0 alone fails, since a launcher may end it early for another's status, or mix the two.
    ranks.gather({});
    if (ranks.rank() == 0) throw;
  }
}

TrainFlags flags_of_rank(TrainFlags flags, const Ranks& ranks) {
  if (ranks.count() == 1) return flags;
  if (flags.data.stream.shard.count > 1) {
    throw UsageError("--shard does not go with mpirun, whose ranks shard the data by themselves");
  }
  flags.data.stream.shard = ranks.shard();
  if (flags.data.loader.workers == 0) flags.data.loader.workers = ranks.cores();
  if (ranks.rank() > 0) {
    flags.out.reset();
    flags.reports = {};
  }
  return flags;
}

bool on_any_rank(const Ranks& ranks, bool is_so) {
  if (ranks.count() == 1) return is_so;
  return std::ranges::count(ranks.gather(is_so ? "yes" : ""), "yes") > 0;
}

std::string state_for_ranks(const std::string& state, const DataStream& stream, std::size_t ranks) {
  nlohmann::json json = nlohmann::json::parse(state, nullptr, false);
  const auto count = [&](const char* name) {
    return json.contains(name) && json[name].is_number_unsigned() ? json[name].get<std::size_t>()
                                                                  : 0;
  };
  const std::size_t before = count("global_batch_size");
  const std::size_t now = stream.batch_size() * ranks;
  if (count("ranks") == ranks || before == 0) return state;
  // The library would refuse a pipeline that mixes examples, since they now get other partners.
  json["ranks"] = ranks;
  if (before == now) return json.dump();
  const std::string advice =
      before % ranks == 0 ? fmt::format("; --batch-size {} would keep it", before / ranks) : "";
  print_line(fmt::format("warning: with {} ranks, the global batch goes from {} to {}{}", ranks,
                         before, now, advice));
  json["global_batch_size"] = now;
  // The epoch's order is the same, so this repeats less than a batch and leaves nothing out.
  json["examples"] = count("examples") / now * now;
  return json.dump();
}

}  // namespace headrace::cli
