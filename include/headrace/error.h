#pragma once

#include <stdexcept>
#include <string>

namespace headrace {

/// The base of every exception that Headrace raises.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The call is wrong: a bad argument, or parts that do not fit together.
class UsageError : public Error {
 public:
  using Error::Error;
};

/// The data was read but cannot be used; the message names the file or example and the cause.
class DataError : public Error {
 public:
  using Error::Error;
};

/// The system refused a read or a write; the message names the file and the cause.
class IoError : public Error {
 public:
  using Error::Error;
};

/// A call gave up waiting: its queue was closed, or its stop token was signalled.
class Cancelled : public Error {
 public:
  using Error::Error;
};

/// What to do about an example that is missing, unreadable or damaged, or that a transformer cannot
/// take. Faults of the system or of your own functions are always errors.
enum class OnError { fail, skip, substitute };

struct BadExample {
  std::string key{};
  /// The cause.
  std::string error{};
};

}  // namespace headrace
