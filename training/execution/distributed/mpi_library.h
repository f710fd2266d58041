#pragma once

// The binary interfaces of MPICH and Open MPI, as far as they are used. Their headers exclude each
// other, so neither is included, and one build serves both. Each keeps its interface for as long as
// it keeps the number in its library's name.

#include <array>
#include <cstdint>
#include <utility>

#include "src/system/files/shared_library.h"

namespace headrace::detail {

/// The constants of an MPI whose communicators, types, operations and requests are all `Handle`s.
template <typename Handle>
struct MpiConstants {
  Handle world;
  Handle self;
  Handle byte;
  Handle uint64;
  Handle float32;
  Handle sum;
  Handle errors_return;
  std::intptr_t in_place;
};

inline constexpr MpiConstants<int> mpich_constants = {.world = 0x44000000,
                                                      .self = 0x44000001,
                                                      .byte = 0x4c00010d,
                                                      .uint64 = 0x4c00083e,
                                                      .float32 = 0x4c00040a,
                                                      .sum = 0x58000003,
                                                      .errors_return = 0x54000001,
                                                      .in_place = -1};

inline MpiConstants<void*> open_mpi_constants(const SharedLibrary& library) {
  return {.world = library.find<void>("ompi_mpi_comm_world"),
          .self = library.find<void>("ompi_mpi_comm_self"),
          .byte = library.find<void>("ompi_mpi_byte"),
          .uint64 = library.find<void>("ompi_mpi_uint64_t"),
          .float32 = library.find<void>("ompi_mpi_float"),
          .sum = library.find<void>("ompi_mpi_op_sum"),
          .errors_return = library.find<void>("ompi_mpi_errors_return"),
          .in_place = 1};
}

/// These are the same in both, or large enough for both.
inline constexpr int mpi_success = 0;
inline constexpr int mpi_thread_serialized = 2;
using MpiStatus = std::array<std::uint64_t, 8>;
using MpiText = std::array<char, 8192>;

template <typename Handle>
struct MpiLibrary : MpiConstants<Handle> {
  MpiLibrary(SharedLibrary loaded, const MpiConstants<Handle>& constants)
      : MpiConstants<Handle>(constants), library(std::move(loaded)) {}

  /// Converts to the type of the member that it initialises.
  struct Symbol {
    void* address;

    template <typename Function>
    operator Function*() const {  // NOLINT(google-explicit-constructor)
      return reinterpret_cast<Function*>(address);
    }
  };

  Symbol find(const char* name) const { return {library.find<void>(name)}; }

  using OnCopy = int(Handle, int, void*, void*, void*, int*);
  using OnDelete = int(Handle, int, void*, void*);

  SharedLibrary library;
  int (*initialized)(int*) = find("MPI_Initialized");
  int (*finalized)(int*) = find("MPI_Finalized");
  int (*init_thread)(int*, char***, int, int*) = find("MPI_Init_thread");
  int (*finalize)() = find("MPI_Finalize");
  int (*abort)(Handle, int) = find("MPI_Abort");
  int (*rank)(Handle, int*) = find("MPI_Comm_rank");
  int (*size)(Handle, int*) = find("MPI_Comm_size");
  int (*duplicate)(Handle, Handle*, Handle*) = find("MPI_Comm_idup");
  int (*release)(Handle*) = find("MPI_Comm_free");
  int (*set_handler)(Handle, Handle) = find("MPI_Comm_set_errhandler");
  int (*create_key)(OnCopy*, OnDelete*, int*, void*) = find("MPI_Comm_create_keyval");
  int (*set_attribute)(Handle, int, void*) = find("MPI_Comm_set_attr");
  int (*gather)(const void*, int, Handle, void*, int, Handle, Handle,
                Handle*) = find("MPI_Iallgather");
  int (*uneven_gather)(const void*, int, Handle, void*, const int*, const int*, Handle, Handle,
                       Handle*) = find("MPI_Iallgatherv");
  int (*reduce)(const void*, void*, int, Handle, Handle, Handle, Handle*) = find("MPI_Iallreduce");
  int (*send)(const void*, int, Handle, int, int, Handle, Handle*) = find("MPI_Isend");
  int (*receive)(void*, int, Handle, int, int, Handle, Handle*) = find("MPI_Irecv");
  int (*test)(Handle*, int*, void*) = find("MPI_Test");
  int (*error_text)(int, char*, int*) = find("MPI_Error_string");
  int (*describe)(char*, int*) = find("MPI_Get_library_version");
};

}  // namespace headrace::detail
