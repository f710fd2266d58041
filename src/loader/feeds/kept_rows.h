#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <map>
#include <mutex>
#include <vector>

#include "src/stream/feed.h"

namespace headrace::detail {

/// A `Row` for each example that a producer may not yet forget, by its position in the epoch. Any
/// threads may use it.
template <typename Row>
class KeptRows {
 public:
  /// Keeps these rows under the next positions.
  void add(std::vector<Row> rows) {
    const std::size_t count = rows.size();
    if (count == 0) return;
    Group group{std::move(rows), std::vector(count, true), count};
    const std::lock_guard lock(mutex_);
    end_ += count;
    groups_.emplace(end_, std::move(group));
  }

  /// Removes and returns the rows that it still has of these positions, in order.
  std::vector<Row> take(Positions positions) {
    std::vector<Row> taken;
    const std::lock_guard lock(mutex_);
    for (auto entry = groups_.upper_bound(positions.begin); entry != groups_.end();) {
      auto& [end, group] = *entry;
      const std::size_t begin = end - group.rows.size();
      if (begin >= positions.end) break;
      const std::size_t stop = std::min(end, positions.end) - begin;
      for (std::size_t row = std::max(begin, positions.begin) - begin; row < stop; ++row) {
        if (!group.is_kept[row]) continue;
        group.is_kept[row] = false;
        --group.kept;
        taken.push_back(std::move(group.rows[row]));
      }
      entry = group.kept == 0 ? groups_.erase(entry) : std::next(entry);
    }
    return taken;
  }

  /// Takes them all, and counts positions from 0 again. Nothing may be added meanwhile.
  std::vector<Row> end_epoch() {
    end_ = 0;
    return take({});
  }

 private:
  struct Group {
    std::vector<Row> rows;
    std::vector<bool> is_kept;
    std::size_t kept;
  };

  std::mutex mutex_;
  /// By the position after each one's last.
  std::map<std::size_t, Group> groups_;
  std::size_t end_ = 0;
};

}  // namespace headrace::detail
