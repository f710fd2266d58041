#pragma once

#include <fuse3/fuse.h>

#include "server.h"

namespace headrace::bench {

/// What the operations work on. Give libfuse its address as the private data.
struct Mirror {
  /// A descriptor of the folder that is shown.
  int root = -1;
  FileServer server;
};

/// Each passes its request through the server, and then does the same in the folder.
fuse_operations mirror_operations(const MountSettings& settings);

}  // namespace headrace::bench
