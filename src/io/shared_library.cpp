#include "src/io/shared_library.h"

#include <utility>

#include <dlfcn.h>

#include "src/core/fail.h"

namespace headrace::detail {

// RTLD_LOCAL keeps its symbols from other libraries, which may have brought their own copy.
SharedLibrary::SharedLibrary(Description description)
    : description_(std::move(description)),
      was_loaded_(dlopen(description_.soname.c_str(), RTLD_NOW | RTLD_NOLOAD) != nullptr),
      handle_(dlopen(description_.soname.c_str(), RTLD_NOW | RTLD_LOCAL)) {
  if (handle_ == nullptr) fail_to_load();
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
  fail<IoError>("{} needs {}, which the Debian package {} installs ({})", description_.purpose,
                description_.soname, description_.debian_package,
                cause == nullptr ? "a symbol is null" : cause);
}

}  // namespace headrace::detail
