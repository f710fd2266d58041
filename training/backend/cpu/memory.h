#pragma once

#include <cstddef>
#include <memory>

namespace headrace::detail {

/// Zeros, aligned for any vector. More than the machine has is an `Error` with the remedy.
std::shared_ptr<void> allocate_zeros(std::size_t count, std::size_t element_size);

/// Memory that serves until the next call. It grows in the first step, and again only for a larger
/// batch.
template <typename Element>
class GrowingArray {
 public:
  Element* at_least(std::size_t count) {
    if (count > size_) {
      memory_ = allocate_zeros(count, sizeof(Element));
      size_ = count;
    }
    return static_cast<Element*>(memory_.get());
  }

 private:
  std::shared_ptr<void> memory_;
  std::size_t size_ = 0;
};

}  // namespace headrace::detail
