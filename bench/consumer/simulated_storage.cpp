#include "simulated_storage.h"

#include <algorithm>
#include <thread>

namespace headrace::bench {
namespace {

class SimulatedFile final : public ByteSource {
 public:
  SimulatedFile(std::unique_ptr<ByteSource> file, SlowDevice& device)
      : file_(std::move(file)), device_(device) {}

  std::uint64_t size() const override { return file_->size(); }

  void read(std::uint64_t offset, std::span<std::byte> buffer) const override {
    device_.serve(buffer.size());
    file_->read(offset, buffer);
  }

  bool try_read(std::uint64_t offset, std::span<std::byte> buffer) const override {
    return !device_.is_slow() && file_->try_read(offset, buffer);
  }

 private:
  std::unique_ptr<ByteSource> file_;
  SlowDevice& device_;
};

class SimulatedStorage final : public Storage {
 public:
  explicit SimulatedStorage(SlowDevice& device) : device_(device) {}

  std::unique_ptr<ByteSource> open(const std::filesystem::path& path) const override {
    device_.serve(0);
    return std::make_unique<SimulatedFile>(local_->open(path), device_);
  }

  std::unique_ptr<ByteSource> try_open(const std::filesystem::path& path) const override {
    if (device_.is_slow()) return nullptr;
    std::unique_ptr<ByteSource> file = local_->try_open(path);
    if (file == nullptr) return nullptr;
    return std::make_unique<SimulatedFile>(std::move(file), device_);
  }

 private:
  std::shared_ptr<const Storage> local_ = local_storage();
  SlowDevice& device_;
};

}  // namespace

void SlowDevice::serve(std::size_t bytes) {
  if (!is_slow_) return;
  std::this_thread::sleep_until(book(bytes));
  ++requests_served_;
  bytes_served_ += bytes;
}

Clock::time_point SlowDevice::book(std::size_t bytes) {
  const Seconds transfer(static_cast<double>(bytes) / speed_.bytes_per_second);
  const auto latency = std::chrono::ceil<Clock::duration>(speed_.latency);
  const std::lock_guard lock(mutex_);
  const Clock::time_point now = Clock::now();
  const Clock::time_point transfer_start = speed_.one_at_a_time
                                               ? std::max(now, busy_until_) + latency
                                               : std::max(now + latency, busy_until_);
  busy_until_ = transfer_start + std::chrono::ceil<Clock::duration>(transfer);
  return busy_until_;
}

std::shared_ptr<const Storage> simulated_storage(SlowDevice& device) {
  return std::make_shared<SimulatedStorage>(device);
}

}  // namespace headrace::bench
