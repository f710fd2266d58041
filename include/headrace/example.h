#pragma once

#include <map>
#include <string>

#include "headrace/tensor.h"

namespace headrace {

/// One example: a tensor for each source, by name, without a batch axis.
using Example = std::map<std::string, Tensor>;

}  // namespace headrace
