#include "training/execution/distributed/transport.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <iterator>
#include <string>
#include <utility>
#include <vector>

#include <dlfcn.h>

#include "src/base/core/fail.h"
#include "training/execution/distributed/mpi_transport.h"

namespace headrace::detail {
namespace {

struct MpiFile {
  MpiKind kind;
  const char* soname;
  const char* debian_package;
};

/// Debian gives MPICH a name of its own. Open MPI's has been the same since version 3.
constexpr std::array<MpiFile, 3> mpi_files = {{{MpiKind::mpich, "libmpich.so.12", "mpich"},
                                               {MpiKind::mpich, "libmpi.so.12", "mpich"},
                                               {MpiKind::open_mpi, "libmpi.so.40", "openmpi-bin"}}};

bool is_loaded_already(const MpiFile& file) {
  return dlopen(file.soname, RTLD_NOW | RTLD_NOLOAD) != nullptr;
}

SharedLibrary load_mpi(const MpiFile& file) {
  return SharedLibrary({file.soname, "training under mpirun", file.debian_package});
}

/// Another library may merely link one, as Debian's PyTorch does.
bool has_been_started(const MpiFile& file) {
  int answer = 0;
  if (is_loaded_already(file)) load_mpi(file).find<int(int*)>("MPI_Initialized")(&answer);
  return answer != 0;
}

/// Open MPI 5's launcher names its own folder, where the dynamic linker may find another version
/// or none. Once a library has been loaded by its path, the linker knows it by its name too.
void prefer_launchers_copy(const MpiFile& file) {
  const char* folder = secure_getenv("OMPI_LIBDIR_LOC");
  if (file.kind != MpiKind::open_mpi || folder == nullptr || folder[0] != '/') return;
  dlopen(fmt::format("{}/{}", folder, file.soname).c_str(), RTLD_NOW | RTLD_LOCAL);
}

/// Of those that can talk to the launcher, the process's own, or else the first that is installed.
std::pair<MpiKind, SharedLibrary> load_mpi_for(const Launch& launch) {
  std::vector<MpiFile> files;
  for (const MpiKind kind : launch.kinds) {
    std::ranges::copy_if(mpi_files, std::back_inserter(files),
                         [&](const MpiFile& file) { return file.kind == kind; });
  }
  if (const auto own = std::ranges::find_if(files, is_loaded_already); own != files.end()) {
    return {own->kind, load_mpi(*own)};
  }
  if (dlsym(RTLD_DEFAULT, "MPI_Init") != nullptr) {
    fail<Error>("ranks: the launcher says {}, but the program is linked to another MPI",
                launch.sign);
  }
  std::string first_cause;
  for (const MpiFile& file : files) {
    try {
      prefer_launchers_copy(file);
      return {file.kind, load_mpi(file)};
    } catch (const IoError& error) {
      if (first_cause.empty()) first_cause = error.what();
    }
  }
  fail<IoError>("ranks: the launcher says {}, but {}; {}", launch.sign, first_cause,
                way_to_run_alone());
}

}  // namespace

std::unique_ptr<Transport> open_transport() {
  const std::optional<Launch> launch = find_launch();
  if (!HEADRACE_WITH_MPI) {
    if (!launch || launch->least_ranks == 1) return nullptr;
    fail<Error>("ranks: the launcher says {}, but Headrace was built without MPI; {}", launch->sign,
                way_to_run_alone());
  }
  if (const auto file = std::ranges::find_if(mpi_files, has_been_started);
      file != mpi_files.end()) {
    return make_mpi_transport(file->kind, load_mpi(*file), launch);
  }
  if (!launch) return nullptr;
  auto [kind, library] = load_mpi_for(*launch);
  return make_mpi_transport(kind, std::move(library), launch);
}

}  // namespace headrace::detail
