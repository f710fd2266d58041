#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "headrace/loader.h"
#include "src/plan/byte_table.h"

namespace headrace::detail {

class BatchMemory;

/// A loop over a loader's next epoch, for a consumer that computes. While it lives, the loader
/// leaves a core to the consumer, and uses it only as that waits.
class BusyConsumer {
 public:
  /// A source in `as_bytes` whose last step looks each byte up in a table of floats comes as uint8,
  /// and the consumer does the look-up.
  /// `memory` may be null, and gives way to the loader's `allocate_batch`. The loader goes on using
  /// it for the next epoch, but does not keep it alive.
  BusyConsumer(Loader& loader, std::span<const std::string> as_bytes,
               const std::shared_ptr<BatchMemory>& memory);
  BusyConsumer(const BusyConsumer&) = delete;
  BusyConsumer& operator=(const BusyConsumer&) = delete;
  ~BusyConsumer();

  /// The look-up tables of the sources that come as bytes.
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
