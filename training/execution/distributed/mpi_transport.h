#pragma once

#include <memory>
#include <optional>

#include "src/system/files/shared_library.h"
#include "training/execution/distributed/launcher.h"
#include "training/execution/distributed/transport.h"

namespace headrace::detail {

/// As `open_transport`, with a library of that kind. It starts MPI if only a launcher has spoken.
std::unique_ptr<Transport> make_mpi_transport(MpiKind kind, SharedLibrary library,
                                              const std::optional<Launch>& launch);

}  // namespace headrace::detail
