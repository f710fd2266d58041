#pragma once

#include <cstddef>
#include <memory>

namespace headrace {

namespace detail {
struct Access;
class Ordering;
}  // namespace detail

/// Every example once an epoch, in the data set's order.
struct SequentialScheme {
  std::size_t batch_size = 128;
  /// Leaves out an epoch's last batch when it is short.
  bool drop_last = false;
};

/// Every example once an epoch, in a new order each time.
struct ShuffledScheme {
  std::size_t batch_size = 128;
  /// Leaves out an epoch's last batch when it is short.
  bool drop_last = false;
};

/// Any one of the schemes above; they convert to it.
class Scheme {
 public:
  Scheme(const SequentialScheme& scheme);
  Scheme(const ShuffledScheme& scheme);

 private:
  friend struct detail::Access;

  std::shared_ptr<const detail::Ordering> impl_;
};

}  // namespace headrace
