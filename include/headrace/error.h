#pragma once

#include <stdexcept>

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

}  // namespace headrace
