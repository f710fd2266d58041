#include "datasets/fuel/library/libhdf5.h"

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include <dlfcn.h>

#include "datasets/fuel/bad_file.h"

namespace headrace::detail::fuel {
namespace {

/// Passes on what `dlopen` or `dlsym` gave.
void* linked(void* address) {
  if (address == nullptr) fail<BadFile>("{}", dlerror());  // NOLINT(concurrency-mt-unsafe)
  return address;
}

/// Room for libhdf5's reason, which may quote a whole path before it gives the `errno`.
using Reason = std::array<char, PATH_MAX + 512>;

/// The innermost entry of the error stack, which comes first, is the one that gives the cause.
herr_t keep_innermost(unsigned depth, const H5E_error2_t* error, void* data) {
  Reason& reason = *static_cast<Reason*>(data);
  if (depth == 0 && error->desc != nullptr) {
    std::snprintf(reason.data(), reason.size(), "%s", error->desc);
  }
  return 0;
}

}  // namespace

Handle::~Handle() {
  if (id_ >= 0) Hdf5()->H5Idec_ref(id_);
}

void Hdf5::load(const char* path) {
  // Some cluster file systems refuse locks, and others take long over them.
  setenv("HDF5_USE_FILE_LOCKING", "FALSE", 1);  // NOLINT(concurrency-mt-unsafe): one thread.
  void* library = linked(dlopen(path, RTLD_NOW));
#define HEADRACE_QUOTE(name) #name
// The inner macro sees the versioned name that the header may map `name` to.
#define HEADRACE_FIND(name) \
  symbols.name =            \
      reinterpret_cast<decltype(symbols.name)>(linked(dlsym(library, HEADRACE_QUOTE(name))));
  HEADRACE_HDF5_SYMBOLS(HEADRACE_FIND)
#undef HEADRACE_FIND
#undef HEADRACE_QUOTE
  std::size_t dtype = 0;
  for (const char* name : {"UINT8", "INT8", "UINT16", "INT16", "UINT32", "INT32", "UINT64", "INT64",
                           "FLOAT", "DOUBLE"}) {
    const std::string variable = fmt::format("H5T_NATIVE_{}_g", name);
    symbols.native_types[dtype++] = static_cast<hid_t*>(linked(dlsym(library, variable.c_str())));
  }
  symbols.H5open();
  symbols.H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

void Hdf5::fail_with_reason() const {
  Reason buffer{"no reason is given"};
  symbols.H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, &buffer);
  const std::string_view reason = buffer.data();
  if (reason.starts_with("truncated file")) fail<BadFile>("the file is cut off ({})", reason);
  if (reason.find("version") != std::string_view::npos) {
    fail<BadFile>("it is damaged, or in a newer format than libhdf5 {}.{} reads ({})",
                  H5_VERS_MAJOR, H5_VERS_MINOR, reason);
  }
  fail<BadFile>("libhdf5 cannot read it ({})", reason);
}

}  // namespace headrace::detail::fuel
