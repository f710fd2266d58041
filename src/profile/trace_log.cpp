#include "src/profile/trace_log.h"

#include <cmath>
#include <ostream>

#include <fmt/format.h>

#include "src/base/core/access.h"
#include "src/base/text/escape.h"

namespace headrace {

Trace::Trace(const TraceOptions& options)
    : impl_(std::make_shared<detail::TraceLog>(options.most_events)) {}

void Trace::write_json(std::ostream& out) const {
  impl_->write_json(out);
}

namespace detail {

std::shared_ptr<TraceLog> TraceLog::of(const std::optional<Trace>& trace) {
  return trace ? Access::impl(*trace) : nullptr;
}

void TraceLog::add_span(std::string_view role, std::string_view name, Interval interval,
                        std::optional<Subject> subject) {
  const std::lock_guard lock(mutex_);
  const auto [track, is_new] = tracks_.try_emplace(std::this_thread::get_id());
  if (is_new) track->second = {static_cast<std::uint32_t>(tracks_.size()), std::string(role)};
  add({intern(name), interval.begin, interval.seconds(), subject.value_or(Subject{}),
       track->second.number, subject ? Event::Kind::span_for_batch : Event::Kind::span});
}

void TraceLog::add_counter(std::string_view name, double time, double value) {
  const std::lock_guard lock(mutex_);
  add({intern(name), time, value});
}

const std::string* TraceLog::intern(std::string_view name) {
  const auto known = names_.find(name);
  return &*(known != names_.end() ? known : names_.emplace(name).first);
}

void TraceLog::add(const Event& event) {
  events_.push_back(event);
  if (events_.size() <= most_events_) return;
  events_.pop_front();
  ++dropped_;
}

void TraceLog::write_json(std::ostream& out) const {
  // Copies, so that a slow stream holds up no worker.
  std::unique_lock lock(mutex_);
  const auto events = events_;
  const auto tracks = tracks_;
  const std::uint64_t dropped = dropped_;
  lock.unlock();

  out << fmt::format(R"({{"otherData":{{"dropped_events":{}}},"traceEvents":[)", dropped) << '\n'
      << R"({"ph":"M","pid":1,"name":"process_name","args":{"name":"headrace"}})";
  for (const auto& [thread, track] : tracks) {
    out << ",\n"
        << fmt::format(R"({{"ph":"M","pid":1,"tid":{},"name":"thread_name","args":{{"name":{}}}}})",
                       track.number, json_text(track.role));
  }
  // Both ends are rounded alike, so that spans which meet do not overlap.
  const auto microseconds = [&](double time) { return std::round(1e9 * (time - start_)) / 1e3; };
  for (const Event& event : events) {
    const double begin = microseconds(event.time);
    out << ",\n"
        << fmt::format(R"({{"name":{},"pid":1,"ts":{:.3f},)", json_text(*event.name), begin);
    if (event.kind == Event::Kind::counter) {
      out << fmt::format(R"("ph":"C","args":{{"value":{}}}}})", event.amount);
      continue;
    }
    out << fmt::format(R"("ph":"X","tid":{},"dur":{:.3f})", event.track,
                       microseconds(event.time + event.amount) - begin);
    if (event.kind == Event::Kind::span_for_batch) {
      out << fmt::format(R"(,"args":{{"epoch":{},"batch":{}}})", event.subject.epoch,
                         event.subject.batch);
    }
    out << '}';
  }
  out << "\n]}\n";
}

}  // namespace detail
}  // namespace headrace
