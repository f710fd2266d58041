#include "training/execution/distributed/rank_group.h"

#include <algorithm>
#include <array>
#include <climits>
#include <utility>

#include <sched.h>
#include <unistd.h>

#include "src/base/core/fail.h"
#include "src/system/machine/cores.h"
#include "training/execution/distributed/message.h"

namespace headrace::detail {
namespace {

/// A meeting's first exchange: the purpose, the message's size, and the message if it fits.
using Greeting = std::array<std::uint64_t, 8>;
constexpr std::size_t greeting_words = std::tuple_size_v<Greeting>;
constexpr std::size_t longest_short_message = sizeof(Greeting) - 2 * sizeof(std::uint64_t);

/// In the order of `RankGroup::Purpose`.
constexpr std::array<std::string_view, 8> purpose_texts = {
    "gathers",         "has finished",      "starts to train or evaluate",
    "starts an epoch", "copies weights",    "takes a step",
    "sums gradients",  "ends an evaluation"};

enum class ErrorKind : char { usage, data, io, other };

/// The kind and the text of the exception that is being handled.
std::string failure_message() {
  const auto message = [](ErrorKind kind, const char* cause) {
    return std::string(as_message(kind)) + cause;
  };
  try {
    throw;
  } catch (const UsageError& error) {
    return message(ErrorKind::usage, error.what());
  } catch (const DataError& error) {
    return message(ErrorKind::data, error.what());
  } catch (const IoError& error) {
    return message(ErrorKind::io, error.what());
  } catch (const std::bad_alloc&) {
    return message(ErrorKind::other, "out of memory");
  } catch (const std::exception& error) {
    return message(ErrorKind::other, error.what());
  } catch (...) {
    return message(ErrorKind::other, "it has given up");
  }
}

[[noreturn]] void fail_like(std::size_t rank, std::string_view message) {
  const auto kind = take_value<ErrorKind>(message);
  const std::string text = fmt::format("rank {}: {}", rank, message);
  if (kind == ErrorKind::usage) throw UsageError(text);
  if (kind == ErrorKind::data) throw DataError(text);
  if (kind == ErrorKind::io) throw IoError(text);
  throw Error(text);
}

/// Where a rank runs.
struct Whereabouts {
  std::array<char, HOST_NAME_MAX + 1> machine{};
  cpu_set_t cores{};
};

}  // namespace

RankGroup::RankGroup(std::unique_ptr<Transport> transport)
    : transport_(std::move(transport)),
      rank_(transport_->rank()),
      count_(transport_->count()),
      greetings_(count_ * greeting_words),
      sizes_(count_),
      starts_(count_),
      purposes_(count_),
      messages_(count_) {
  find_neighbours();
  transport_->call_at_end([this] { return say_farewell(); });
}

void RankGroup::find_neighbours() {
  Whereabouts own;
  gethostname(own.machine.data(), own.machine.size() - 1);
  sched_getaffinity(0, sizeof(own.cores), &own.cores);
  const std::span<std::string_view> all = meet(Purpose::gather, as_message(own));
  std::size_t sharers = 1;
  for (std::size_t rank = 0; rank < count_; ++rank) {
    auto other = take_value<Whereabouts>(all[rank]);
    if (other.machine != own.machine) continue;
    if (rank == rank_) local_rank_ = local_count_;
    ++local_count_;
    // A launcher may have bound each rank to cores of its own.
    CPU_AND(&other.cores, &other.cores, &own.cores);
    if (rank != rank_ && CPU_COUNT(&other.cores) > 0) ++sharers;
  }
  cores_ = std::max<std::size_t>(available_cores() / sharers, 1);
}

std::span<std::string_view> RankGroup::meet(Purpose purpose, std::string_view message) {
  exchange(purpose, message);
  try {
    check_purposes(purpose);
  } catch (const Error&) {
    known_error_ = std::current_exception();
    throw;
  }
  return messages_;
}

void RankGroup::check_purposes(Purpose purpose) const {
  const auto first_with = [&](Purpose wanted) -> std::size_t {
    return std::ranges::find(purposes_, wanted) - purposes_.begin();
  };
  if (const std::size_t rank = first_with(Purpose::fail); rank < count_) {
    fail_like(rank, messages_[rank]);
  }
  if (const std::size_t rank = first_with(Purpose::end); rank < count_) {
    fail<Error>("ranks: rank {} has ended before the others", rank);
  }
  for (std::size_t rank = 0; rank < count_; ++rank) {
    if (purposes_[rank] == purpose) continue;
    fail<UsageError>("ranks: rank {} {} while rank {} {}; all must make the same calls", rank,
                     purpose_texts.at(static_cast<std::size_t>(purposes_[rank])), rank_,
                     purpose_texts.at(static_cast<std::size_t>(purpose)));
  }
}

void RankGroup::together(FunctionRef<void()> work) {
  known_error_ = nullptr;
  try {
    work();
  } catch (...) {
    tell_of_failure();
    throw;
  }
  meet(Purpose::finish, {});
}

void RankGroup::tell_of_failure() {
  if (transport_error_ || has_ended_ || std::current_exception() == known_error_) return;
  known_error_ = std::current_exception();
  exchange(Purpose::fail, failure_message());
}

bool RankGroup::say_farewell() noexcept {
  if (is_under_way_) return false;
  try {
    const auto has_come_to_end = [](Purpose purpose) { return purpose == Purpose::end; };
    do {
      exchange(Purpose::end, {});
    } while (!std::ranges::all_of(purposes_, has_come_to_end));
    has_ended_ = true;
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

void RankGroup::exchange(Purpose purpose, std::string_view message) {
  use_transport([&] {
    Greeting own{static_cast<std::uint64_t>(purpose), message.size()};
    message.copy(reinterpret_cast<char*>(&own[2]), longest_short_message);
    transport_->start_gather(own, greetings_.data());
    transport_->wait();
    bool is_long = false;
    for (std::size_t rank = 0; rank < count_; ++rank) {
      const std::uint64_t* greeting = &greetings_[rank * greeting_words];
      purposes_[rank] = static_cast<Purpose>(greeting[0]);
      is_long = is_long || greeting[1] > longest_short_message;
      if (!is_long) messages_[rank] = {reinterpret_cast<const char*>(greeting + 2), greeting[1]};
    }
    if (is_long) exchange_long(message);
  });
  is_under_way_ = false;
}

void RankGroup::exchange_long(std::string_view message) {
  const auto bytes_from = [&](std::size_t rank) { return greetings_[rank * greeting_words + 1]; };
  std::size_t words = 0;
  for (std::size_t rank = 0; rank < count_; ++rank) {
    const std::size_t size = (bytes_from(rank) + 7) / 8;
    if (words + size > INT_MAX) fail<Error>("ranks: they cannot exchange over 16 GiB at once");
    starts_[rank] = static_cast<int>(words);
    sizes_[rank] = static_cast<int>(size);
    words += size;
  }
  if (long_messages_.size() < words) long_messages_.resize(words);
  const auto place_of = [&](std::size_t rank) {
    return reinterpret_cast<char*>(long_messages_.data() + starts_[rank]);
  };
  message.copy(place_of(rank_), message.size());
  transport_->start_uneven_gather(sizes_.data(), starts_.data(), long_messages_.data());
  transport_->wait();
  for (std::size_t rank = 0; rank < count_; ++rank) {
    messages_[rank] = {place_of(rank), bytes_from(rank)};
  }
}

void RankGroup::start_sum(std::span<float> values) {
  use_transport([&] { transport_->start_sum(values); });
}

void RankGroup::advance_sums() {
  use_transport([&] { transport_->advance(); });
}

void RankGroup::wait_for_sums() {
  use_transport([&] { transport_->wait(); });
  is_under_way_ = false;
}

void RankGroup::use_transport(FunctionRef<void()> work) {
  if (transport_error_) std::rethrow_exception(transport_error_);
  if (has_ended_) fail<UsageError>("ranks: the program has already finalised MPI");
  is_under_way_ = true;
  try {
    work();
  } catch (...) {
    transport_error_ = std::current_exception();
    throw;
  }
}

}  // namespace headrace::detail
