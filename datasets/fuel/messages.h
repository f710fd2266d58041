#pragma once

// What passes between Headrace and the process that runs libhdf5 for it. Both come from one build,
// so plain values travel as their bytes.

#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

#include "datasets/fuel/bad_file.h"
#include "datasets/fuel/rows.h"
#include "headrace/dtype.h"

namespace headrace::detail::fuel {

/// Values and lists of them, which are taken in the order in which they were put.
class Message {
 public:
  explicit Message(std::string bytes = {}) : bytes_(std::move(bytes)) {}

  const std::string& bytes() const { return bytes_; }
  bool is_at_end() const { return taken_ == bytes_.size(); }

  template <typename Value>
  Message& put(const Value& value) {
    static_assert(std::is_trivially_copyable_v<Value>);
    bytes_.append(reinterpret_cast<const char*>(&value), sizeof(Value));
    return *this;
  }

  template <typename List>
  Message& put_list(const List& list) {
    put(list.size());
    for (const auto& value : list) put(value);
    return *this;
  }

  template <typename Value>
  Value take() {
    if (sizeof(Value) > bytes_.size() - taken_) fail<BadFile>("libhdf5's answer is cut off");
    Value value;
    std::memcpy(static_cast<void*>(&value), bytes_.data() + taken_, sizeof(Value));
    taken_ += sizeof(Value);
    return value;
  }

  template <typename List>
  List take_list() {
    List list;
    for (auto left = take<std::size_t>(); left > 0; --left) {
      list.push_back(take<typename List::value_type>());
    }
    return list;
  }

 private:
  std::string bytes_;
  std::size_t taken_ = 0;
};

/// Names an array in a way that holds in any process.
struct ArrayPath {
  std::string source{};
  /// An object reference, which stands in for `source` unless it is 0.
  std::uint64_t reference = 0;
  /// Whether the dimension scale `shapes` of that array is meant.
  bool is_shapes = false;

  auto operator<=>(const ArrayPath&) const = default;
};

/// On the wire, the path of the array that it is about follows it.
struct Question {
  enum class Kind {
    /// For each row of the attribute `split`: its split, its source and a `SplitRows`.
    splits,
    /// An `ArrayFacts` and the shape; nothing for a scale that is not there.
    facts,
    /// Whether its rows are in other files, and then the members of its `Layout`, if it has one.
    placement,
    /// The `Chunk` that starts at the first of `rows`.
    chunk,
    /// The numbers in `rows` as `dtype`, or their texts.
    rows,
    /// The numbers of the sequence in the first of `rows`.
    sequence
  };

  Kind kind = Kind::splits;
  RowRange rows{};
  DType dtype = DType::uint8;
};

/// Which rows of a source are in a split.
struct SplitRows {
  std::int64_t start = 0;
  std::int64_t stop = 0;
  /// A reference to an array of row numbers, which stands in for the range; 0 for none.
  std::uint64_t indices = 0;
  bool is_available = false;
};

/// One question or answer on a socket.
struct Packet {
  std::string bytes{};
  /// Whether the bytes are the reason for having no answer.
  bool is_failure = false;
};

/// False if the other side has gone.
bool send_packet(int socket, std::string_view bytes, bool is_failure = false);

/// Waits for one. Gives nothing if the other side has gone, or sends nonsense.
std::optional<Packet> receive_packet(int socket);

}  // namespace headrace::detail::fuel
