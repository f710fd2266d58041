#include "headrace/disk_cache.h"

namespace headrace {

std::shared_ptr<const Storage> with_disk_cache(std::shared_ptr<const Storage> storage,
                                               const DiskCacheOptions& /*options*/) {
  return storage;
}

}  // namespace headrace
