#pragma once

#include <atomic>
#include <cstddef>
#include <mutex>
#include <optional>
#include <vector>

#include "src/codecs/jpeg/decoder.h"
#include "src/plan/cache/slabs.h"

namespace headrace::detail {

/// Remembers which of one source's JPEG files were found sound, with their entry points, so that
/// later epochs start just before their windows. It takes no memory until it is given the first.
/// Any threads may use it.
///
/// Each example has an equal share of the cap, because half the entry points for all files save far
/// more time than all of them for half the files.
class CheckedJpegs {
 public:
  CheckedJpegs(std::size_t capacity, std::size_t examples);

  /// The most entry points that one file may have.
  std::size_t room() const { return room_; }

  std::optional<CheckedJpeg> find(std::size_t index) const;

  /// Keeps a copy, unless the example has one or the cap is too low for a share each.
  void keep(std::size_t index, const CheckedJpeg& checked);

 private:
  /// Its entry points follow it.
  struct Entry {
    std::uint32_t checksum;
    std::uint32_t count;
  };
  using Slot = std::atomic<const Entry*>;

  Slabs slabs_;
  std::size_t examples_;
  bool has_shares_ = false;
  std::size_t room_ = 0;
  std::once_flag is_started_;
  std::atomic<Slot*> slots_ = nullptr;
  std::vector<Slot> owned_slots_;
};

}  // namespace headrace::detail
