#pragma once

#include <cstddef>
#include <string>

namespace headrace::detail {

/// Names examples by their indices. Any threads may call it.
class Keys {
 public:
  virtual ~Keys() = default;

  virtual std::string key(std::size_t index) const = 0;
};

}  // namespace headrace::detail
