#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "headrace/loader.h"
#include "src/plan/byte_table.h"

namespace headrace::detail {

/// A loop over a loader's next epoch, for a consumer that computes. While it lives, the loader
/// leaves a core to the consumer, and uses it only as that waits.
class BusyConsumer {
 public:
  /// Those of the sources `as_bytes` that end in a table of floats come as uint8, without it.
  BusyConsumer(Loader& loader, std::span<const std::string> as_bytes);
  BusyConsumer(const BusyConsumer&) = delete;
  BusyConsumer& operator=(const BusyConsumer&) = delete;
  ~BusyConsumer();

  /// For the sources that do come as bytes.
  const ByteTables& tables() const { return tables_; }

  /// Nothing at the end of the epoch.
  std::optional<Batch> next();

  /// The seconds that the consumer waited for its latest batch.
  double latest_wait() const;

 private:
  Engine& engine_;
  ByteTables tables_;
  std::uint64_t loop_;
};

}  // namespace headrace::detail
