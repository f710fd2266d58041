#pragma once

#include "datasets/fuel/element.h"
#include "datasets/fuel/library/libhdf5.h"

namespace headrace::detail::fuel {

/// A type that no tensor can hold is a `BadFile`.
Element describe_element(hid_t type);

}  // namespace headrace::detail::fuel
