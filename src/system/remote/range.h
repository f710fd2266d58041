#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include "src/base/core/function_ref.h"
#include "src/system/remote/resource.h"

namespace headrace::detail {

/// What a reply tells of the whole object. It differs once the object is replaced.
struct ObjectStamp {
  std::optional<std::uint64_t> size;
  /// As it was sent, with its quotes.
  std::string etag;
  std::string last_modified;

  /// As `FileInfo::version`.
  std::string version() const;
};

/// Servers differ on whether a listing's ETags have quotes.
std::string version_of_etag(std::string_view etag);

/// Reads the bytes from `begin` to before `end`, or to the object's end if that comes first, and
/// gives them to `sink` in order. It resumes a reply that is cut, and throws if the object is not
/// the one that it was.
class RangeReader final : public ResourceReader {
 public:
  static constexpr std::uint64_t to_the_end = std::numeric_limits<std::uint64_t>::max();

  using Sink = FunctionRef<void(std::string_view)>;

  /// Without `expected`, the first reply sets the stamp.
  RangeReader(const Resource& resource, std::optional<ObjectStamp> expected, std::uint64_t begin,
              std::uint64_t end, Sink sink)
      : resource_(resource),
        stamp_(std::move(expected)),
        begin_(begin),
        next_(begin),
        end_(end),
        sink_(sink) {}

  /// After the read. It lacks a size if the server tells none and the end was not reached.
  const ObjectStamp& stamp() const { return *stamp_; }

  /// Whether the server sent the object from its start when it was asked for a range. For a range
  /// that begins later, `sink` has then not had all of it.
  bool was_range_ignored() const { return was_range_ignored_; }

  std::vector<std::string> headers() const override;
  std::uint64_t progress() const override { return next_; }
  bool begin(const HttpReply& reply) override;
  bool take(std::string_view bytes) override;
  bool finish(const HttpReply& reply) override;
  bool adapt_to(const HttpReply& refusal) override;

 private:
  bool asks_for_range() const { return next_ > 0 || (end_ != to_the_end && !may_be_empty_); }
  bool gives_up() const { return was_range_ignored_ && begin_ > 0; }

  const Resource& resource_;
  std::optional<ObjectStamp> stamp_;
  std::uint64_t begin_;
  /// The first byte that `sink` has not had.
  std::uint64_t next_;
  std::uint64_t end_;
  Sink sink_;
  /// Where the current reply's next byte is in the object.
  std::uint64_t position_ = 0;
  bool was_range_ignored_ = false;
  /// An empty object has no range to give.
  bool may_be_empty_ = false;
};

}  // namespace headrace::detail
