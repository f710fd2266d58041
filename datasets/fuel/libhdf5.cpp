#include "datasets/fuel/libhdf5.h"

#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "datasets/fuel/bad_file.h"
#include "src/system/files/shared_library.h"
#include "src/system/threads/fork_lock.h"

namespace headrace::detail::fuel {
namespace {

using LibraryLock = ForkLock<Hdf5>;

Hdf5Symbols load() {
  const SharedLibrary library({HEADRACE_HDF5_SONAME, "reading HDF5", "libhdf5-dev"});
  Hdf5Symbols symbols{};
#define HEADRACE_FIND(name) symbols.name = HEADRACE_FIND_SYMBOL(library, name);
  HEADRACE_HDF5_SYMBOLS(HEADRACE_FIND)
#undef HEADRACE_FIND
  std::size_t dtype = 0;
  for (const char* name : {"UINT8", "INT8", "UINT16", "INT16", "UINT32", "INT32", "UINT64", "INT64",
                           "FLOAT", "DOUBLE"}) {
    symbols.native_types[dtype++] =
        library.find<hid_t>(fmt::format("H5T_NATIVE_{}_g", name).c_str());
  }
  return symbols;
}

const Hdf5Symbols& loaded_symbols() {
  static const Hdf5Symbols symbols = load();
  return symbols;
}

/// A damaged file makes libhdf5 leak, and its exit handler then prints unless reporting is off.
/// Handlers run in reverse order, so this one comes before that.
void silence_at_exit() {
  [[maybe_unused]] static const int registered = std::atexit([] {
    const std::lock_guard lock(LibraryLock::mutex());
    loaded_symbols().H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  });
}

using Reason = std::array<char, 256>;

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

Hdf5::Hdf5() : lock_(LibraryLock::mutex()), symbols_(loaded_symbols()) {
  // Every time, because a host program may have closed the library.
  symbols_.H5open();
  symbols_.H5Eget_auto2(H5E_DEFAULT, &reporter_, &reporter_data_);
  if (reporter_ != nullptr) symbols_.H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

Hdf5::~Hdf5() {
  if (reporter_ != nullptr) symbols_.H5Eset_auto2(H5E_DEFAULT, reporter_, reporter_data_);
}

void Hdf5::fail_with_reason() const {
  silence_at_exit();
  Reason buffer{"no reason is given"};
  symbols_.H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, &buffer);
  const std::string_view reason = buffer.data();
  if (reason.starts_with("truncated file")) fail<BadFile>("the file is cut off ({})", reason);
  if (reason.find("version") != std::string_view::npos) {
    fail<BadFile>("it is damaged, or in a newer format than libhdf5 {}.{} reads ({})",
                  H5_VERS_MAJOR, H5_VERS_MINOR, reason);
  }
  fail<BadFile>("libhdf5 cannot read it ({})", reason);
}

}  // namespace headrace::detail::fuel
