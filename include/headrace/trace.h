#pragma once

#include <cstddef>
#include <iosfwd>
#include <memory>

namespace headrace {

namespace detail {
struct Access;
class TraceLog;
}  // namespace detail

struct TraceOptions {
  /// Beyond this many, the oldest events are dropped. One takes 48 bytes.
  std::size_t most_events = 500'000;
};

/// Collects what each thread did when, from the loaders and trainers that are given it. Copies
/// share the events, and any thread may use it.
class Trace {
 public:
  explicit Trace(const TraceOptions& options = {});

  /// Writes the events so far as Chrome's trace JSON, which Perfetto opens.
  void write_json(std::ostream& out) const;

 private:
  friend struct detail::Access;

  std::shared_ptr<detail::TraceLog> impl_;
};

}  // namespace headrace
