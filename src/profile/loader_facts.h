#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "src/stream/custom_code.h"

namespace headrace::detail {

/// What advice rests on, besides the timings. Sizes are in bytes, and for all the examples.
struct LoaderFacts {
  enum class Form { in_memory, image_files, arrays, pack };

  /// The stages' names, by their numbers.
  std::vector<std::string> stages{};
  /// What gives the examples, as in "the generator", unless they are read from a data set.
  std::string feed{};
  /// The user's own data sets that examples have come from, and whether others were read too.
  std::vector<CustomTraits> customs{};
  bool has_other_data = false;
  Form form = Form::in_memory;
  double stored_bytes = 0;
  /// After the pipeline's deterministic prefix, if that moves pixels and gives one size; else 0.
  double prefix_bytes = 0;
  /// The stages before this one are in that prefix.
  std::size_t prefix_end = 0;
  bool is_block_shuffled = false;
  std::size_t workers = 1;
  std::size_t cores = 1;
  std::size_t budget = 0;
  /// A budget that would keep every worker busy.
  std::size_t ample_budget = 0;
  std::size_t cache_capacity = 0;
  std::size_t available_memory = 0;
};

}  // namespace headrace::detail
