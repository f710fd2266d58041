#pragma once

#include <string>

#include "headrace/evaluation.h"

namespace headrace::detail {

/// Sections with the metrics, each class's figures and the confusion matrix, for the styles of
/// html.cpp. With over 30 classes, they have only the worst of them and the commonest mistakes.
std::string evaluation_sections(const Evaluation& evaluation);

}  // namespace headrace::detail
