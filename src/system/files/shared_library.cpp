#include "src/system/files/shared_library.h"

#include <utility>

#include <dlfcn.h>
#include <link.h>

#include "headrace/error.h"

namespace headrace::detail {
namespace {

/// RTLD_LOCAL keeps its symbols from other libraries, which may have brought their own copy.
void* load_library(const std::string& soname) {
  // The Python wheel has its own, under a name that no other library in the process asks for.
  void* bundled = dlopen(("headrace-" + soname).c_str(), RTLD_NOW | RTLD_LOCAL);
  return bundled != nullptr ? bundled : dlopen(soname.c_str(), RTLD_NOW | RTLD_LOCAL);
}

}  // namespace

SharedLibrary::SharedLibrary(Description description)
    : description_(std::move(description)),
      was_loaded_(dlopen(description_.soname.c_str(), RTLD_NOW | RTLD_NOLOAD) != nullptr),
      handle_(load_library(description_.soname)) {
  if (handle_ == nullptr) fail_to_load();
}

std::string SharedLibrary::path() const {
  const link_map* loaded = nullptr;
  if (dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&loaded)) != 0) fail_to_load();
  return loaded->l_name;
}

void* SharedLibrary::address_of(const char* name) const {
  // A program that links the library has its own copies of the variables that it names, and the
  // library then uses those and leaves the originals unset.
  void* address = was_loaded_ ? dlsym(RTLD_DEFAULT, name) : nullptr;
  if (address == nullptr) address = dlsym(handle_, name);
  if (address == nullptr) fail_to_load();
  return address;
}

void SharedLibrary::fail_to_load() const {
  const char* cause = dlerror();  // NOLINT(concurrency-mt-unsafe): glibc keeps one for each thread.
  // Without fmt, which scripts/check-gpu does not have.
  throw IoError(description_.purpose + " needs " + description_.soname +
                ", which the Debian package " + description_.debian_package + " installs (" +
                (cause == nullptr ? "a symbol is null" : cause) + ")");
}

}  // namespace headrace::detail
