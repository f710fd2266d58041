#pragma once

#include <optional>
#include <string>

namespace headrace::cli {

struct IndexFlags {
  std::string shards{};
  std::optional<std::string> out{};
  std::string target{};
};

void run_index(const IndexFlags& flags);

}  // namespace headrace::cli
