#pragma once

#include <cstdint>
#include <deque>
#include <iosfwd>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <thread>

#include "headrace/trace.h"
#include "src/system/machine/stopwatch.h"

namespace headrace::detail {

/// What stands behind a `Trace`. Any threads may use it.
class TraceLog {
 public:
  /// The batch that a span was for.
  struct Subject {
    std::uint64_t epoch;
    std::size_t batch;
  };

  /// Null if there is no trace.
  static std::shared_ptr<TraceLog> of(const std::optional<Trace>& trace);

  explicit TraceLog(std::size_t most_events) : most_events_(most_events) {}

  /// Something that the calling thread did. Its first span's `role` names its track.
  void add_span(std::string_view role, std::string_view name, Interval interval,
                std::optional<Subject> subject = std::nullopt);

  void add_counter(std::string_view name, double time, double value);

  void write_json(std::ostream& out) const;

 private:
  struct Event {
    enum class Kind : std::uint8_t { counter, span, span_for_batch };

    const std::string* name;
    double time;
    /// A span's seconds, or a counter's value.
    double amount;
    Subject subject{};
    std::uint32_t track = 0;
    Kind kind = Kind::counter;
  };

  struct Track {
    std::uint32_t number;
    std::string role;
  };

  const std::string* intern(std::string_view name);
  void add(const Event& event);

  const std::size_t most_events_;
  const double start_ = clock_seconds();
  mutable std::mutex mutex_;
  std::set<std::string, std::less<>> names_;
  std::map<std::thread::id, Track> tracks_;
  std::deque<Event> events_;
  std::uint64_t dropped_ = 0;
};

}  // namespace headrace::detail
