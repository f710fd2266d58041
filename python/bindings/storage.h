#pragma once

#include "records.h"
#include "stateful.h"

namespace headrace::python {

/// The module's class for any storage.
struct AnyStorage {
  std::shared_ptr<const Storage> storage;
};

HEADRACE_HANDLE(AnyStorage);

template <>
struct Convert<std::shared_ptr<const Storage>> {
  static std::shared_ptr<const Storage> in(nb::handle value, const char* name) {
    return value.is_none() ? nullptr : from_python<AnyStorage>(value, name).storage;
  }
};

}  // namespace headrace::python
