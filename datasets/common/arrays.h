#pragma once

#include <memory>
#include <string>
#include <vector>

#include "headrace/batch.h"
#include "src/stream/reader.h"

namespace headrace::detail {

/// A reader of arrays in memory. `place` names where they came from in errors; it may be empty.
std::shared_ptr<const Reader> make_array_reader(std::vector<Source> sources,
                                                std::vector<std::string> classes, std::string place,
                                                Account account);

}  // namespace headrace::detail
