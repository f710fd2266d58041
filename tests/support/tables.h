#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tests/support/errors.h"
#include "tests/support/files.h"
#include "tests/support/streams.h"

namespace headrace::testing {

/// For tests that write a table's text and open it.
class TableFixture : public ::testing::Test {
 protected:
  /// The file is called "table.csv".
  Dataset table(std::string_view text, const TableOptions& options = {}) const;

  TempFolder folder_;
};

/// One source of every example after the pipeline, as in "1 2.5 | 3 nan".
std::string values_of(const Dataset& dataset, std::string_view source,
                      const Pipeline& pipeline = {});

/// The columns of each source, and the classes, as in "numbers: a b; texts: c; classes: no yes".
std::string columns_of(const Dataset& dataset);

}  // namespace headrace::testing
