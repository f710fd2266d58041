#include "src/system/remote/range.h"

#include <algorithm>
#include <array>
#include <utility>

#include "src/system/files/file_watch.h"

namespace headrace::detail {
namespace {

struct ContentRange {
  std::uint64_t first = 0;
  std::optional<std::uint64_t> total;
};

/// Reads "bytes 0-9/100" or "bytes 0-9/*".
std::optional<ContentRange> read_content_range(std::string_view text) {
  constexpr std::string_view unit = "bytes ";
  const std::size_t dash = text.find('-');
  const std::size_t slash = text.find('/', dash);
  if (!text.starts_with(unit) || slash == std::string_view::npos) return std::nullopt;
  const auto first = decimal_number(text.substr(unit.size(), dash - unit.size()));
  if (!first) return std::nullopt;
  return ContentRange{*first, decimal_number(text.substr(slash + 1))};
}

/// Other values, such as "aws-chunked" and "utf-8", are left over from uploads and mean nothing.
bool is_compression(std::string_view encoding) {
  static constexpr std::array<std::string_view, 4> names = {"gzip", "deflate", "zstd", "compress"};
  const auto is_named = [&](std::string_view name) { return encoding.find(name) != encoding.npos; };
  return encoding == "br" || std::ranges::any_of(names, is_named);
}

/// Goes by what both have. Copies of one object may differ in their times, but not in their ETags.
bool is_same_object(const ObjectStamp& one, const ObjectStamp& other) {
  if (one.size && other.size && one.size != other.size) return false;
  if (!one.etag.empty() && !other.etag.empty()) return one.version() == other.version();
  return one.last_modified.empty() || other.last_modified.empty() ||
         one.last_modified == other.last_modified;
}

}  // namespace

std::string version_of_etag(std::string_view etag) {
  if (etag.starts_with("W/")) etag.remove_prefix(2);
  std::string version(etag);
  std::erase(version, '"');
  return version;
}

std::string ObjectStamp::version() const {
  if (!etag.empty()) return version_of_etag(etag);
  return last_modified.empty() ? "" : fmt::format("{}-{}", size.value_or(0), last_modified);
}

std::vector<std::string> RangeReader::headers() const {
  std::vector<std::string> lines;
  if (asks_for_range()) {
    const std::string last = end_ == to_the_end ? "" : std::to_string(end_ - 1);
    lines.push_back(fmt::format("Range: bytes={}-{}", next_, last));
  }
  // A weak ETag never matches.
  if (stamp_ && stamp_->etag.starts_with('"')) lines.push_back("If-Match: " + stamp_->etag);
  return lines;
}

bool RangeReader::begin(const HttpReply& reply) {
  const std::string& name = resource_.name;
  if (is_compression(reply.content_encoding) && !resource_.is_encoding_stored) {
    fail<IoError>(
        "{}: cannot read: the server compresses it though asked not to, which hides its size and "
        "its parts; serve it without a Content-Encoding, or download it",
        name);
  }
  ObjectStamp seen{decimal_number(reply.content_length), reply.etag, reply.last_modified};
  position_ = 0;
  if (reply.status == 206) {
    const std::optional<ContentRange> range = read_content_range(reply.content_range);
    if (!range || range->first > next_) {
      fail<IoError>("{}: cannot read: the server sent another part than the one asked for", name);
    }
    position_ = range->first;
    seen.size = range->total;
  } else if (reply.status == 200 || reply.status == 203) {
    was_range_ignored_ = was_range_ignored_ || asks_for_range();
  } else {
    fail<IoError>("{}: cannot read: the server sent no content (HTTP {})", name, reply.status);
  }
  if (!stamp_) stamp_ = seen;
  if (!is_same_object(*stamp_, seen)) fail_as_changed(name);
  end_ = std::min(end_, stamp_->size.value_or(to_the_end));
  return !gives_up();
}

bool RangeReader::take(std::string_view bytes) {
  const std::uint64_t start = position_;
  position_ += bytes.size();
  const std::uint64_t stop = std::min(position_, end_);
  if (stop > next_) {
    sink_(bytes.substr(next_ - start, stop - next_));
    next_ = stop;
  }
  // Ending a reply closes its connection, so one that stops by itself is left to.
  return position_ <= end_;
}

bool RangeReader::finish(const HttpReply& reply) {
  if (next_ >= end_ || gives_up()) return true;
  if (stamp_->size || !reply.failure.empty()) return false;
  // With no size to go by, a reply that ends well has reached the object's end.
  if (position_ < next_) fail_as_changed(resource_.name);
  if (end_ == to_the_end || reply.status != 206) stamp_->size = next_;
  return true;
}

bool RangeReader::adapt_to(const HttpReply& refusal) {
  if (refusal.status != 412 && refusal.status != 416) return false;
  if (stamp_) fail_as_changed(resource_.name);
  return !std::exchange(may_be_empty_, true);
}

}  // namespace headrace::detail
