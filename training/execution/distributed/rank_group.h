#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "src/base/core/function_ref.h"
#include "training/execution/distributed/transport.h"

namespace headrace::detail {

/// What stands behind `Ranks`. Whatever the ranks do jointly is a meeting, or lies between two, and
/// each meeting begins with the same exchange, in which a rank says what it has come for. So one
/// that has failed, ended or gone astray can attend any, and the others throw instead of hanging.
class RankGroup {
 public:
  enum class Purpose { gather, finish, align, shards, state, batch, gradients, metrics, fail, end };

  /// A joint call.
  explicit RankGroup(std::unique_ptr<Transport> transport);
  RankGroup(const RankGroup&) = delete;
  RankGroup& operator=(const RankGroup&) = delete;

  /// As `Transport::end`. MPI may call back until the process has gone, so the group must live on.
  void end() { transport_->end(); }

  std::size_t rank() const { return rank_; }
  std::size_t count() const { return count_; }
  std::size_t local_rank() const { return local_rank_; }
  std::size_t local_count() const { return local_count_; }
  std::size_t cores() const { return cores_; }

  /// Gives every rank the messages of all, which last until the next meeting.
  std::span<std::string_view> meet(Purpose purpose, std::string_view message);

  /// As `Ranks::together`.
  void together(FunctionRef<void()> work);

  /// As in `Transport`. A rank that fails must still start all the sums that the others start
  /// before their next meeting, and wait for them.
  void start_sum(std::span<float> values);
  void advance_sums();
  void wait_for_sums();

 private:
  void find_neighbours();
  void exchange(Purpose purpose, std::string_view message);
  void exchange_long(std::string_view message);
  void tell_of_failure();
  bool say_farewell() noexcept;

  /// After `work` has thrown, the ranks are out of step for good, and so it always throws.
  void use_transport(FunctionRef<void()> work);

  /// Throws what the latest meeting means for a rank that came for `purpose`, if anything.
  void check_purposes(Purpose purpose) const;

  std::unique_ptr<Transport> transport_;
  std::size_t rank_;
  std::size_t count_;
  std::size_t local_rank_ = 0;
  std::size_t local_count_ = 0;
  std::size_t cores_ = 1;

  std::vector<std::uint64_t> greetings_;
  std::vector<std::uint64_t> long_messages_;
  std::vector<int> sizes_;
  std::vector<int> starts_;
  std::vector<Purpose> purposes_;
  std::vector<std::string_view> messages_;

  /// The latest error that every rank knows of.
  std::exception_ptr known_error_;
  std::exception_ptr transport_error_;
  /// From an operation's start to its end; another thread may end the process meanwhile.
  std::atomic<bool> is_under_way_ = false;
  bool has_ended_ = false;
};

}  // namespace headrace::detail
