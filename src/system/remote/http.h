#pragma once

// One GET and its reply. Nothing here is tried again, and no redirect is followed.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "src/system/remote/url.h"

namespace headrace::detail {

struct HttpRequest {
  /// An http or https URL. Its path is sent as it is, dot segments included.
  Url url{};
  /// Whole lines, as in "Range: bytes=0-9".
  std::vector<std::string> headers{};
  /// Empty for the system's certificates.
  std::string ca_bundle{};
  double stall_seconds = 0;
};

/// A header that the reply lacks is empty.
struct HttpReply {
  /// 0 if no reply came.
  int status = 0;
  std::string etag;
  std::string last_modified;
  std::string content_length;
  std::string content_range;
  std::string content_encoding;
  std::string bucket_region;
  /// Where a redirect leads, as a whole URL.
  std::string location;
  double retry_after_seconds = 0;
  /// The start of the body, if the status is not a success.
  std::string error_body;
  /// Why the reply did not come, or not all of it. It holds no part of the request.
  std::string failure;
  /// Whether the failure would come again, as for a bad certificate.
  bool is_failure_certain = false;

  bool is_success() const { return status >= 200 && status < 300; }
};

/// Takes a successful reply as it arrives. Either call may end the reply by returning false, or by
/// throwing. Neither may wait, or make a request.
class ReplyReader {
 public:
  virtual ~ReplyReader() = default;

  /// Once the headers are in.
  virtual bool begin(const HttpReply& reply) = 0;
  virtual bool take(std::string_view bytes) = 0;
};

/// Throws what `reader` throws, and what cancels a wait.
HttpReply http_get(const HttpRequest& request, ReplyReader& reader);

/// Nothing unless the whole text is a decimal number below 2^63.
std::optional<std::uint64_t> decimal_number(std::string_view text);

}  // namespace headrace::detail
