#pragma once

#include "headrace/loader.h"

namespace headrace::detail {

/// While this lives, the loader leaves a core to its consumer, and uses it only as that waits.
class BusyConsumer {
 public:
  explicit BusyConsumer(Loader& loader);
  BusyConsumer(const BusyConsumer&) = delete;
  BusyConsumer& operator=(const BusyConsumer&) = delete;
  ~BusyConsumer();

  /// The seconds that the consumer waited for its latest batch.
  double latest_wait() const;

 private:
  Engine& engine_;
};

}  // namespace headrace::detail
