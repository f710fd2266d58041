// The file is a series of TFRecords, each of which holds one protocol buffer of the type Event.

#include "training/run/loop/event_file.h"

#include <array>
#include <chrono>

#include <fcntl.h>

#include "src/base/core/fail.h"
#include "src/base/core/little_endian.h"

namespace headrace::detail {
namespace {

/// The fields' numbers, in Event and in the messages within it.
enum EventField {
  event_wall_time = 1,
  event_step = 2,
  event_file_version = 3,
  event_summary = 5,
  event_session_log = 7,
  summary_value = 1,
  value_tag = 1,
  value_simple_value = 2,
  session_log_status = 1,
};

enum class WireType { varint = 0, eight_bytes = 1, counted = 2, four_bytes = 5 };

template <typename Number>
std::string fixed_bytes(Number number) {
  std::array<std::uint8_t, sizeof(Number)> bytes{};
  store_little_endian(number, bytes.data());
  return {bytes.begin(), bytes.end()};
}

std::string varint_bytes(std::uint64_t number) {
  std::string bytes;
  for (; number >= 0x80; number >>= 7) bytes += static_cast<char>(number | 0x80);
  return bytes + static_cast<char>(number);
}

std::string wire_field(EventField field, WireType type, const std::string& bytes) {
  const std::string length = type == WireType::counted ? varint_bytes(bytes.size()) : "";
  return varint_bytes((field << 3) | static_cast<int>(type)) + length + bytes;
}

/// CRC-32C, which a record holds rotated and offset.
std::uint32_t masked_crc(std::string_view bytes) {
  std::uint32_t crc = 0xffffffff;
  for (const char byte : bytes) {
    crc ^= static_cast<std::uint8_t>(byte);
    for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ ((crc & 1) != 0 ? 0x82f63b78 : 0);
  }
  return std::rotr(~crc, 15) + 0xa282ead8;
}

double seconds_since_1970() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

/// TensorBoard reads a folder's files in the order of their names.
std::filesystem::path new_event_path(const std::filesystem::path& folder) {
  std::error_code error;
  create_directories(folder, error);
  if (error) fail<IoError>("{}: cannot create: {}", folder.native(), error.message());
  return folder / fmt::format("events.out.tfevents.{:.6f}.{}", seconds_since_1970(), getpid());
}

}  // namespace

EventFile::EventFile(const std::filesystem::path& folder, std::size_t epochs_done)
    : path_(new_event_path(folder)),
      file_(::open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)) {
  if (file_.get() < 0) fail_system(path_.native(), "cannot create");
  write_event(0, wire_field(event_file_version, WireType::counted, "brain.Event:2"));
  constexpr int start = 1;
  const std::string log = wire_field(session_log_status, WireType::varint, varint_bytes(start));
  write_event(epochs_done + 1, wire_field(event_session_log, WireType::counted, log));
}

void EventFile::add(std::size_t epoch, const EpochResult& result) {
  std::string summary;
  const auto add_scalar = [&](const std::string& tag, float value) {
    const std::string number =
        wire_field(value_simple_value, WireType::four_bytes, fixed_bytes(value));
    summary += wire_field(summary_value, WireType::counted,
                          wire_field(value_tag, WireType::counted, tag) + number);
  };
  add_scalar("train/loss", result.train.loss);
  add_scalar("train/examples_per_second", result.examples_per_second());
  if (const std::optional<Evaluation>& valid = result.valid) {
    for (const Metric& each : metrics_of(*valid)) add_scalar("valid/" + each.name, each.value);
  }
  write_event(epoch, wire_field(event_summary, WireType::counted, summary));
}

void EventFile::write_event(std::size_t step, const std::string& contents) {
  const std::string event =
      wire_field(event_wall_time, WireType::eight_bytes, fixed_bytes(seconds_since_1970())) +
      wire_field(event_step, WireType::varint, varint_bytes(step)) + contents;
  const std::string length = fixed_bytes<std::uint64_t>(event.size());
  const std::string record =
      length + fixed_bytes(masked_crc(length)) + event + fixed_bytes(masked_crc(event));
  for (std::string_view rest = record; !rest.empty();) {
    const ssize_t written = ::write(file_.get(), rest.data(), rest.size());
    if (written < 0 && errno != EINTR) fail_system(path_.native(), "cannot write");
    if (written > 0) rest.remove_prefix(written);
  }
}

}  // namespace headrace::detail
