#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "headrace/evaluation.h"

// What the reports on an evaluation show, in a terminal and in a page alike.

namespace headrace::detail {

/// Shares and losses have four decimals, and errors in the targets' units six significant digits.
std::string value_text(const Metric& metric);

/// Throws a `UsageError` if a cell is outside the classes, as one that a caller has made may be.
void check_confusion(const Evaluation& evaluation);

/// The whole confusion matrix, with a row for each actual class. It is for few classes.
std::vector<std::vector<std::size_t>> confusion_rows(const Evaluation& evaluation);

/// The numbers of up to `most` classes that have examples, from the lowest F1 up.
std::vector<std::size_t> worst_classes(const Evaluation& evaluation, std::size_t most);

/// Up to `most` cells off the diagonal, from the largest down.
std::vector<ConfusionCell> commonest_mistakes(const Evaluation& evaluation, std::size_t most);

}  // namespace headrace::detail
