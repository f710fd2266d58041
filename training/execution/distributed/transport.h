#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>

namespace headrace::detail {

/// Moves numbers among all the ranks, which must start the same operations in the same order. What
/// an operation is given must stay in place until it has finished. A failure is an `IoError`.
class Transport {
 public:
  virtual ~Transport() = default;

  virtual std::size_t rank() const = 0;
  virtual std::size_t count() const = 0;

  /// Every rank gives equally many words, and gets those of all.
  virtual void start_gather(std::span<const std::uint64_t> own, std::uint64_t* all) = 0;

  /// Each rank's part of `all` has a size and a start of its own. This rank's is already in place.
  virtual void start_uneven_gather(const int* sizes, const int* starts, std::uint64_t* all) = 0;

  /// Replaces the values by their sums over the ranks, with the same bits on all.
  virtual void start_sum(std::span<float> values) = 0;

  /// Operations go on only in these calls. The first says whether all have finished, and the second
  /// sleeps until they have, or fails after `rank_time_limit`.
  virtual bool advance() = 0;
  virtual void wait() = 0;

  /// `farewell` is called once, by `end` or as the program finalises MPI, and may still use the
  /// transport.
  virtual void call_at_end(std::function<bool()> farewell) = 0;

  /// For the end of the process. It finalises MPI if it started it, unless `farewell` returns
  /// false: a process that ends without that makes the launcher end all the others. After a wait
  /// that ran out of time, it has the launcher end the job at once.
  virtual void end() noexcept = 0;
};

/// Null if the process is alone. It may be called again only after that, or after it has thrown.
std::unique_ptr<Transport> open_transport();

}  // namespace headrace::detail
