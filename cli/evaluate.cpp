#include <iostream>

#include <fmt/format.h>

#include "bad_examples.h"
#include "headrace/printable.h"
#include "json_reports.h"
#include "saved_model.h"

namespace headrace::cli {

void run_evaluate(const EvaluateFlags& flags) {
  SavedModel model(flags.model, flags.data.loader.workers);
  const auto [stream, split] = model.open_examples(flags.data, SavedModel::Labels::needed);
  BadExamples bad;
  Loader loader(stream, bad.watch(flags.data.loader));
  const Evaluation result = model.trainer().evaluate(loader);
  bad.summarise(OnError::skip);
  if (flags.json) {
    std::cout << evaluation_json(result, split);
    return;
  }
  if (!split.empty()) std::cout << fmt::format("{:<12}{}\n", "split", printable_text(split));
  std::cout << to_string(result);
}

}  // namespace headrace::cli
