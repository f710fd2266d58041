#pragma once

#include <string>

namespace headrace::detail {

/// A heavy or optional library that is loaded on first use, so that other jobs never map it and a
/// machine without it still runs them. Keep it, with its symbols, in a function's static variable:
/// that loads it once, and tries again after a failure. It is never unloaded, because libraries
/// leave handlers behind for the end of threads and of the process.
class SharedLibrary {
 public:
  struct Description {
    /// As in "libz.so.1": the one that matches the headers which Headrace was built with.
    std::string soname;
    /// What needs it, as in "reading HDF5 files".
    std::string purpose;
    std::string debian_package;
  };

  /// Throws an `IoError` that says what to install.
  explicit SharedLibrary(Description description);

  /// The function or variable called `name`, of type `T`. A missing one is an `IoError`.
  template <typename T>
  T* find(const char* name) const {
    return reinterpret_cast<T*>(address_of(name));
  }

  bool has(const char* name) const;

  /// The file that was loaded.
  std::string path() const;

 private:
  void* address_of(const char* name) const;
  /// `need` is what Headrace needs, as in "a newer libz.so.1".
  [[noreturn]] void fail_to_load(const std::string& need) const;

  Description description_;
  /// Whether it is one that the host program had already.
  bool was_loaded_ = false;
  void* handle_ = nullptr;
};

}  // namespace headrace::detail

/// What `library` has for a name that its header declares, with the declared type. A name that the
/// header maps to a versioned one gives that version.
#define HEADRACE_FIND_SYMBOL(library, name) (library).find<decltype(name)>(HEADRACE_QUOTE(name))
#define HEADRACE_QUOTE(name) #name
