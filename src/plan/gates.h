#pragma once

#include "src/plan/fused_pass.h"

namespace headrace::detail {

/// Runs one of a gate's chains, by its number.
using RunChain = FunctionRef<void(std::size_t chain, Destination destination)>;

/// Makes the sources that a gate looks at, and asks it.
bool passes_gate(const PlacedGate& gate, const PlacedExample& example, Workspace& workspace,
                 RunChain run_chain);

}  // namespace headrace::detail
