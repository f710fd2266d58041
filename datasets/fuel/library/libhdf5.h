#pragma once

#include <array>
#include <utility>

#include <hdf5.h>

#include "headrace/dtype.h"

// Everything that is used of libhdf5, which is not linked. Its macros for types, property classes
// and access modes call into it, so they cannot be used; the variables behind them are here.
// clang-format off
#define HEADRACE_HDF5_SYMBOLS(X)                                                                  \
  X(H5open) X(H5free_memory)                                                                      \
  X(H5Aexists) X(H5Aget_space) X(H5Aget_type) X(H5Aopen) X(H5Aread)                               \
  X(H5Dget_chunk_info_by_coord) X(H5Dget_create_plist) X(H5Dget_offset) X(H5Dget_space)           \
  X(H5Dget_storage_size) X(H5Dget_type) X(H5Dopen2) X(H5Dread)                                    \
  X(H5Eset_auto2) X(H5Ewalk2)                                                                     \
  X(H5Fget_create_plist) X(H5Fget_filesize) X(H5Fget_name) X(H5Fopen)                             \
  X(H5Idec_ref) X(H5Iget_file_id) X(H5Iget_type) X(H5Lexists) X(H5Lvisit) X(H5Oopen)              \
  X(H5Pcreate) X(H5Pget_chunk) X(H5Pget_chunk_opts) X(H5Pget_filter2) X(H5Pget_layout)            \
  X(H5Pget_external_count) X(H5Pget_nfilters) X(H5Pget_sizes) X(H5Pget_userblock)                 \
  X(H5Pset_chunk_cache)                                                                           \
  X(H5Rcreate) X(H5Rdereference2)                                                                 \
  X(H5Screate_simple) X(H5Sget_simple_extent_dims) X(H5Sget_simple_extent_npoints)                \
  X(H5Sselect_hyperslab)                                                                          \
  X(H5Tcopy) X(H5Tcreate) X(H5Tequal) X(H5Tget_class) X(H5Tget_fields) X(H5Tget_member_index)     \
  X(H5Tget_member_offset) X(H5Tget_member_type) X(H5Tget_offset) X(H5Tget_order)                  \
  X(H5Tget_precision) X(H5Tget_sign) X(H5Tget_size) X(H5Tget_super)                               \
  X(H5Tinsert) X(H5Tis_variable_str) X(H5Tset_order) X(H5Tvlen_create) X(H5Zfilter_avail)         \
  X(H5P_CLS_DATASET_ACCESS_ID_g) X(H5T_STD_REF_OBJ_g)
// clang-format on

namespace headrace::detail::fuel {

struct Hdf5Symbols {
#define HEADRACE_DECLARE(name) decltype(&::name) name;  // NOLINT(bugprone-macro-parentheses)
  HEADRACE_HDF5_SYMBOLS(HEADRACE_DECLARE)
#undef HEADRACE_DECLARE

  /// In the order of `DType`'s values, up to float64; a file's numbers are read as no others.
  std::array<const hid_t*, static_cast<std::size_t>(DType::float64) + 1> native_types;
};

/// Owns one of libhdf5's identifiers.
class Handle {
 public:
  Handle() = default;
  explicit Handle(hid_t id) : id_(id) {}
  Handle(Handle&& other) noexcept : id_(std::exchange(other.id_, -1)) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Handle();

  hid_t get() const { return id_; }

 private:
  hid_t id_ = -1;
};

/// The way to libhdf5, once it is loaded.
class Hdf5 {
 public:
  /// Throws `BadFile` with the dynamic linker's reason.
  static void load(const char* path);

  const Hdf5Symbols* operator->() const { return &symbols; }

  hid_t native_type(DType dtype) const {
    return *symbols.native_types[static_cast<std::size_t>(dtype)];
  }

  /// Passes on a call's result. A negative one becomes a `BadFile` with the library's reason.
  template <typename Result>
  Result check(Result result) const {
    if (result < 0) fail_with_reason();
    return result;
  }

  /// Checks the result of a call that gives a new identifier, and takes that over.
  Handle own(hid_t id) const { return Handle(check(id)); }

 private:
  [[noreturn]] void fail_with_reason() const;

  static inline Hdf5Symbols symbols{};
};

}  // namespace headrace::detail::fuel
