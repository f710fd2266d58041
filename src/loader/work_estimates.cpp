#include "src/loader/work_estimates.h"

#include <algorithm>

#include "headrace/literals.h"
#include "src/system/files/open_files.h"

namespace headrace::detail {
namespace {

constexpr double most_rows_per_task = 512;

/// What a thread of the read pool keeps resident besides its rows.
constexpr std::size_t bytes_per_reader = 64_KiB;

/// Up to 16 workers take the lock every 250 us each. More share it no more often than that, up
/// to 64.
double seconds_per_task(std::size_t workers) {
  return std::clamp(static_cast<double>(workers) / 16, 1.0, 4.0) * 250e-6;
}

void blend(double& average, double sample) {
  average += average == 0 ? sample : (sample - average) / 8;
}

}  // namespace

WorkEstimates::WorkEstimates(std::size_t workers, std::size_t most_rows)
    : workers_(workers),
      most_rows_(most_rows),
      descriptors_(std::clamp<std::size_t>(open_file_limit() / 4, 1, most_readers)) {}

void WorkEstimates::note_compute(std::size_t rows, double seconds) {
  if (rows > 0) blend(compute_seconds_, seconds / static_cast<double>(rows));
}

void WorkEstimates::note_scratch(std::size_t bytes) {
  scratch_bytes_ = std::max(bytes, scratch_bytes_ - scratch_bytes_ / 256);
}

void WorkEstimates::note_reads(std::size_t rows, double seconds, std::size_t bytes,
                               std::size_t in_flight) {
  if (rows == 0) return;
  const auto count = static_cast<double>(rows);
  blend(read_seconds_, seconds / count);
  blend(fetched_bytes_, static_cast<double>(bytes) / count);
  read_limit_.note_read(seconds / count, in_flight);
}

void WorkEstimates::note_bytes_read(std::size_t rows, std::size_t bytes) {
  if (rows > 0) blend(read_bytes_, static_cast<double>(bytes) / static_cast<double>(rows));
}

void WorkEstimates::note_at_hand(std::size_t rows) {
  rows_until_trusted_ -= std::min(rows, rows_until_trusted_);
}

std::size_t WorkEstimates::rows_per_task() const {
  if (compute_seconds_ == 0) return 1;
  const double rows = seconds_per_task(workers_) / compute_seconds_;
  return static_cast<std::size_t>(std::clamp(rows, 1.0, most_rows_per_task));
}

std::size_t WorkEstimates::rows_per_read() const {
  if (read_seconds_ == 0) return 1;
  const auto in_time = static_cast<std::size_t>(longest_read_task / 2 / read_seconds_);
  const std::size_t for_each_reader = most_rows_ / (2 * readers());
  return std::max<std::size_t>(std::min({rows_per_task(), in_time, for_each_reader}), 1);
}

std::size_t WorkEstimates::readers() const {
  // Little's law, doubled for the spread of latencies.
  const double per_worker = 2 + 2 * read_seconds_ / std::max(compute_seconds_, 1e-6);
  return static_cast<std::size_t>(std::min<double>(per_worker * workers_, reader_limit()));
}

void WorkEstimates::allow_readers(std::size_t budget) {
  const std::size_t by_memory = budget / 2 / (bytes_per_read() + bytes_per_reader);
  readers_allowed_ = std::min(descriptors_, std::max(by_memory, ReadLimit::usual));
}

std::size_t WorkEstimates::whole_read_bytes() const {
  // Its parts would take two round trips or more, and fetch whole pages all the same.
  if (read_bytes_ == 0) return 0;
  return std::max(32_KiB, static_cast<std::size_t>(4 * read_bytes_));
}

}  // namespace headrace::detail
