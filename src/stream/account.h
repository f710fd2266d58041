#pragma once

#include <vector>

#include "headrace/account.h"

namespace headrace::detail {

/// The account of data sets that are read one after another. It says each thing once.
Account joined_account(const std::vector<Dataset>& parts);

}  // namespace headrace::detail
