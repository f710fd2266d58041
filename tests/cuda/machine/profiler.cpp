// Attaches to the back end's NVTX calls as a profiler does, by NVTX's static injection.

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include "tests/cuda/machine/machine.h"

namespace headrace::testing {
namespace {

int push_range(const char* name) {
  Machine::call("nvtxRangePushA", Machine::Needs::nothing, [&](Machine& machine) {
    machine.ranges.emplace(name);
    return cudaSuccess;
  });
  return Machine::caller().open_ranges++;
}

int pop_range() {
  return --Machine::caller().open_ranges;
}

int attach_profiler(NvtxGetExportTableFunc_t exported) {
  NvtxFunctionTable table = nullptr;
  unsigned size = 0;
  static_cast<const NvtxExportTableCallbacks*>(exported(NVTX_ETID_CALLBACKS))
      ->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &table, &size);
  *table[NVTX_CBID_CORE_RangePushA] = reinterpret_cast<NvtxFunctionPointer>(push_range);
  *table[NVTX_CBID_CORE_RangePop] = reinterpret_cast<NvtxFunctionPointer>(pop_range);
  return 1;
}

}  // namespace
}  // namespace headrace::testing

extern "C" {
NvtxInitializeInjectionNvtxFunc_t InitializeInjectionNvtx2_fnptr =
    headrace::testing::attach_profiler;
}
