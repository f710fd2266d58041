#include "training/devices.h"

#include <utility>

#include "src/core/fail.h"
#include "training/cpu/cpu_backend.h"

namespace headrace::detail {

std::unique_ptr<Backend> make_backend(std::string_view device, std::size_t threads,
                                      std::shared_ptr<TraceLog> trace) {
  if (device == "auto") device = "cpu";
  const bool is_numbered = device.starts_with("cpu:") && device.size() > 4 &&
                           device.find_first_not_of("0123456789", 4) == std::string_view::npos;
  if (device != "cpu" && !is_numbered) fail<UsageError>("trainer: there is no device '{}'", device);
  return make_cpu_backend(threads, std::move(trace), std::string(device));
}

}  // namespace headrace::detail
