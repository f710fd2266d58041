#include "module.h"

#include "define.h"

namespace headrace::python {

void add_function(nb::handle scope, const char* name, std::size_t parameters,
                  std::function<nb::object(const nb::tuple&)> function) {
  const auto callable = [parameters, function = std::move(function)](const nb::args& values) {
    if (values.size() != parameters) throw nb::type_error("the wrong number of arguments");
    return function(values);
  };
  scope.attr(name) = scope.is_type() ? nb::cpp_function(callable, nb::name(name), nb::is_method())
                                     : nb::cpp_function(callable, nb::name(name));
}

}  // namespace headrace::python

NB_MODULE(_core, module) {
  using namespace headrace::python;
  // What a daemon thread or a stuck function still holds at the exit is no fault of the module's.
  nb::set_leak_warnings(false);
  module.attr("version") = HEADRACE_VERSION;
  module.attr("random_version") = headrace::random_version;
  bind_errors();
  bind_arrays(module);
  bind_storage(module);
  bind_datasets(module);
  bind_arrow(module);
  bind_streams(module);
  bind_user_code(module);
  bind_queues(module);
  bind_loader(module);
  bind_reports(module);
  bind_models(module);
  bind_trainer(module);
  bind_runs(module);
  watch_forks_and_exit(Own<headrace::Loader>::close_all);
}
