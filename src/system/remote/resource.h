#pragma once

// Makes requests until something has arrived whole: through redirects, throttling and cut replies.

#include <functional>
#include <string>
#include <vector>

#include "src/base/core/faults.h"
#include "src/system/remote/http.h"

namespace headrace::detail {

class MissingObject : public LastingIoError {
 public:
  using LastingIoError::LastingIoError;
};

/// A refusal that may be about the object, but just as well about the credentials or their lack.
class AccessRefused : public IoError {
 public:
  using IoError::IoError;
};

struct Attempt {
  /// Its headers are secret, and go only to its own URL.
  HttpRequest request;
  /// Mends the cause of a reply that is no success, if it can, and says whether it has.
  std::function<bool(const HttpReply&)> recover{};
  /// Throws the error for a reply that refuses the request.
  std::function<void(const HttpReply&)> fail{};
};

/// Something that a GET brings.
struct Resource {
  /// For errors, so without secrets.
  std::string name;
  /// Called for each attempt, since signatures and credentials expire.
  std::function<Attempt()> prepare;
  int attempts = 1;
  /// Whether a compressed reply is the file itself, and not the server's doing.
  bool is_encoding_stored = false;
  /// Added to its version, where the name does not say which server has it. A cache would otherwise
  /// take one endpoint's object for another's.
  std::string version_suffix{};
};

/// Gathers a resource from one reply or several.
class ResourceReader : public ReplyReader {
 public:
  /// What the next request says besides, such as the range that is still wanted.
  virtual std::vector<std::string> headers() const { return {}; }

  /// Grows with what need not be asked for again. An attempt that adds to it is not counted.
  virtual std::uint64_t progress() const { return 0; }

  /// After a successful reply, which may have been cut: whether nothing more is needed.
  virtual bool finish(const HttpReply& reply) = 0;

  /// Whether a refusal makes it change its `headers`, and ask again.
  virtual bool adapt_to(const HttpReply& /*refusal*/) { return false; }
};

/// Returns the URL that answered in the end. Throws an `IoError`, or what cancels a wait.
Url read_resource(const Resource& resource, ResourceReader& reader);

/// Returns a body of up to 16 MiB.
std::string read_text(const Resource& resource);

}  // namespace headrace::detail
