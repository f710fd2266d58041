#include "src/system/files/shared_library.h"

#include <utility>

#include <dlfcn.h>
#include <link.h>

#include "headrace/error.h"

namespace headrace::detail {

SharedLibrary::SharedLibrary(Description description) : description_(std::move(description)) {
  const std::string& soname = description_.soname;
  // The Python wheel has its own, under a name that no other library in the process asks for.
  // RTLD_LOCAL keeps the symbols from other libraries, which may have brought their own copy.
  handle_ = dlopen(("headrace-" + soname).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle_ != nullptr) return;
  was_loaded_ = dlopen(soname.c_str(), RTLD_NOW | RTLD_NOLOAD) != nullptr;
  handle_ = dlopen(soname.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle_ == nullptr) fail_to_load(soname);
}

bool SharedLibrary::has(const char* name) const {
  return dlsym(handle_, name) != nullptr;
}

std::string SharedLibrary::path() const {
  const link_map* loaded = nullptr;
  if (dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&loaded)) != 0) {
    fail_to_load(description_.soname);
  }
  return loaded->l_name;
}

void* SharedLibrary::address_of(const char* name) const {
  // A program that links the library has its own copies of the variables that it names, and the
  // library then uses those and leaves the originals unset.
  void* address = was_loaded_ ? dlsym(RTLD_DEFAULT, name) : nullptr;
  if (address == nullptr) address = dlsym(handle_, name);
  if (address == nullptr) fail_to_load("a newer " + description_.soname);
  return address;
}

void SharedLibrary::fail_to_load(const std::string& need) const {
  const char* cause = dlerror();  // NOLINT(concurrency-mt-unsafe): glibc keeps one for each thread.
  // Without fmt, which scripts/check-gpu does not have.
  throw IoError(description_.purpose + " needs " + need + ", which the Debian package " +
                description_.debian_package + " installs (" +
                (cause == nullptr ? "a symbol is null" : cause) + ")");
}

}  // namespace headrace::detail
