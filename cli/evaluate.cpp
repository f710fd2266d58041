#include <iostream>

#include "bad_examples.h"
#include "json_reports.h"
#include "saved_model.h"

namespace headrace::cli {

void run_evaluate(const EvaluateFlags& flags) {
  SavedModel model(flags.model, flags.data.loader.workers);
  BadExamples bad;
  Loader loader(model.open_stream(flags.data, SavedModel::Labels::needed),
                bad.watch(flags.data.loader));
  const Evaluation result = model.trainer().evaluate(loader);
  bad.summarise(OnError::skip);
  std::cout << (flags.json ? evaluation_json(result) : evaluation_lines(result, "loss"));
}

}  // namespace headrace::cli
