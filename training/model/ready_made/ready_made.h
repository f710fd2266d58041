#pragma once

#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "headrace/model.h"
#include "src/base/text/arguments.h"
#include "training/model/graph/graph.h"

namespace headrace::detail {

/// The sources that ready-made models read; those that the data lacks have no name.
struct UsualSources {
  explicit UsualSources(const Schema& schema) {
    const auto name_if_present = [&](const std::string& name) {
      return schema.contains(name) && schema[name].shape != Shape{0} ? name : "";
    };
    features = name_if_present("features");
    categories = name_if_present("categories");
    bag = name_if_present("wide");
    if (!bag.empty()) bag_weights = name_if_present("wide_weights");
    if (!features.empty() || !categories.empty() || !bag.empty()) return;
    // The only source beside the targets may have any name, such as Fuel's `image_features`.
    const std::vector<SourceSpec>& all = schema.sources;
    const bool is_alone = all.size() == 2 && schema.contains("targets");
    features = is_alone ? all[all[0].name == "targets" ? 1 : 0].name : "features";
  }

  bool has_ids() const { return !bag.empty() || !categories.empty(); }

  std::string features;
  std::string categories;
  std::string bag;
  std::string bag_weights;
};

inline std::shared_ptr<const ModelDescription> model_of(
    std::string text, std::function<Layer(const Schema&)> output) {
  return std::make_shared<const ModelDescription>(
      ModelDescription{std::move(text), std::move(output)});
}

Model read_mixer(Arguments& arguments);

}  // namespace headrace::detail
