#include "src/loader/pace.h"

#include <algorithm>

#include "src/system/files/open_files.h"

namespace headrace::detail {
namespace {

constexpr double seconds_per_task = 250e-6;
constexpr double most_rows_per_task = 512;

void blend(double& average, double sample) {
  average += average == 0 ? sample : (sample - average) / 8;
}

}  // namespace

Pace::Pace(std::size_t workers)
    : workers_(workers),
      reader_limit_(std::clamp<std::size_t>(open_file_limit() / 8, 1, most_readers)) {}

void Pace::note_compute(std::size_t rows, double seconds, std::size_t scratch_bytes) {
  if (rows == 0) return;
  blend(compute_seconds_, seconds / static_cast<double>(rows));
  scratch_bytes_ = std::max(scratch_bytes, scratch_bytes_ - scratch_bytes_ / 256);
}

void Pace::note_read(double seconds) {
  blend(read_seconds_, seconds);
}

std::size_t Pace::rows_per_task() const {
  if (compute_seconds_ == 0) return 1;
  return static_cast<std::size_t>(
      std::clamp(seconds_per_task / compute_seconds_, 1.0, most_rows_per_task));
}

std::size_t Pace::readers() const {
  // Little's law, doubled for the spread of latencies.
  const double per_worker = 2 + 2 * read_seconds_ / std::max(compute_seconds_, 1e-6);
  return static_cast<std::size_t>(std::min<double>(per_worker * workers_, reader_limit_));
}

std::size_t Pace::scratch_reserve(std::size_t room) const {
  return std::clamp(workers_ * scratch_bytes_, room / 8, std::max(scratch_bytes_, room / 2));
}

}  // namespace headrace::detail
