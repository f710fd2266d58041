#include "training/model/layers/text.h"
#include "training/model/planner.h"

namespace headrace {
namespace detail {

Layer read_input(const LayerCall& call) {
  return layers::input(call.word("source"));
}

}  // namespace detail

Layer layers::input(const std::string& source) {
  using namespace detail;
  check_source("input", source);
  const auto plan = [source](Planner& planner, const PlannedLayer& /*layer*/) {
    const std::size_t place = planner.add_source({source});
    return planner.add({.width = *planner.source(place).length(), .source = place});
  };
  return linked({"input", {word_text(source)}, "", LayerSpec::Naming::none, plan}, {});
}

}  // namespace headrace
