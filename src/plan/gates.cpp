#include "src/plan/gates.h"

#include "src/base/core/elements.h"

namespace headrace::detail {

bool passes_gate(const PlacedGate& gate, const PlacedExample& example, Workspace& workspace,
                 RunChain run_chain) {
  Example sources;
  for (std::size_t number = 0; number < gate.chains.size(); ++number) {
    const Chain& chain = gate.chains[number];
    const DType dtype = (chain.steps.empty() ? chain.input : chain.steps.back().output).dtype;
    run_chain(number, [&](const Shape& shape) {
      workspace.scratch.charge(byte_count(dtype, shape));
      return (sources[chain.name] = uninitialised_tensor(dtype, shape)).bytes().data();
    });
  }
  const bool passes = gate.gate->passes(sources, example.reader, example.index);
  workspace.laps.charge(gate.stage);
  return passes;
}

}  // namespace headrace::detail
