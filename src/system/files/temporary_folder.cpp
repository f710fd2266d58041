#include "src/system/files/temporary_folder.h"

#include <cstdlib>

#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

namespace headrace::detail {

std::filesystem::path temporary_folder() {
  const char* chosen = secure_getenv("TMPDIR");
  if (chosen != nullptr && *chosen != '\0') return chosen;
  struct statfs system {};
  const bool is_memory = statfs("/tmp", &system) == 0 && system.f_type == TMPFS_MAGIC;
  return is_memory && access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";
}

}  // namespace headrace::detail
