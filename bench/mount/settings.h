#pragma once

#include <cerrno>
#include <cstddef>
#include <string>

namespace headrace::bench {

/// How a mount behaves. Each member is an argument of the same name, as in `latency_ms=2`.
struct MountSettings {
  /// What every request waits, wherever it is and whatever came before it.
  double latency_ms = 0;
  /// For all reads together, whose transfers take turns; 0 means no limit.
  double bytes_per_second = 0;
  /// Whether the latencies take turns too, as a disk's seeks do, or overlap, as on a network.
  bool one_at_a_time = false;
  /// Whether the kernel keeps no data, so that each read is a request. It still keeps names.
  bool uncached = false;
  /// If not, the kernel has to look up each name, as it does for one that it has dropped. It does
  /// that for one name of a folder at a time.
  bool lists_attributes = true;

  /// How often each opening of a file fails before it works, and each read from one place in it.
  std::size_t open_failures = 0;
  std::size_t read_failures = 0;
  /// The `errno` of those failures.
  int error = EIO;

  /// These three count only at the start.
  bool writable = false;
  /// If not, renaming and linking are refused, as by Mountpoint for S3.
  bool renames = true;
  /// If not, locks are refused, as by NFS without its lock service.
  bool locks = true;

  /// Takes one `name=value`. An unknown name or a malformed value is a `std::invalid_argument`.
  void set(const std::string& text);
};

}  // namespace headrace::bench
