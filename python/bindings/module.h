#pragma once

// python/headrace/_core.pyi declares what these add to the module.

#include "interpreter.h"

namespace headrace::python {

void bind_errors();
void bind_arrays(nb::module_& module);
void bind_storage(nb::module_& module);
void bind_datasets(nb::module_& module);
void bind_arrow(nb::module_& module);
void bind_streams(nb::module_& module);
void bind_user_code(nb::module_& module);
void bind_queues(nb::module_& module);
void bind_loader(nb::module_& module);
void bind_reports(nb::module_& module);
void bind_models(nb::module_& module);
void bind_trainer(nb::module_& module);
void bind_runs(nb::module_& module);

}  // namespace headrace::python
