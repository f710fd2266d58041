#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "training/model/network.h"

namespace headrace::detail {

/// Carries the tables' gradients between ranks, as the rows that were looked up.
class RowExchange {
 public:
  /// `network` must outlive it.
  explicit RowExchange(Network& network);

  /// Follows the backward pass: appends each table's distinct rows.
  void write(std::string& message);

  /// Takes what each rank wrote from the front of its message, and makes that the gradients. The
  /// rows are in the order of the ranks, so merging them gives the same bits on all.
  void read(std::span<std::string_view> messages);

 private:
  std::vector<Parameter*> tables_;
  std::vector<std::int64_t> numbers_;
};

}  // namespace headrace::detail
