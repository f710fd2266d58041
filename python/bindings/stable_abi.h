#pragma once

// The extension is compiled against the stable ABI of Python 3.10, so that one wheel serves every
// later version. This declares the little that it needs and that those headers hide.

#include <nanobind/nanobind.h>

extern "C" {

// These joined the stable ABI in 3.11, just as they had been in 3.10.
struct Py_buffer {
  void* buf;
  PyObject* obj;
  Py_ssize_t len;
  Py_ssize_t itemsize;
  int readonly;
  int ndim;
  char* format;
  Py_ssize_t* shape;
  Py_ssize_t* strides;
  Py_ssize_t* suboffsets;
  void* internal;
};
PyAPI_FUNC(int) PyObject_GetBuffer(PyObject* object, Py_buffer* view, int flags);
PyAPI_FUNC(int) PyBuffer_IsContiguous(const Py_buffer* view, char order);
PyAPI_FUNC(void) PyBuffer_Release(Py_buffer* view);

// It is in the stable ABI, though not in the limited API.
PyAPI_FUNC(void) PyThreadState_DeleteCurrent();

// One function, which got its public name in 3.13. The name that a Python lacks is null.
[[gnu::weak]] PyAPI_FUNC(PyThreadState*) PyThreadState_GetUnchecked();
[[gnu::weak]] PyAPI_FUNC(PyThreadState*) _PyThreadState_UncheckedGet();
}

namespace headrace::python {

/// Describes the elements of a `memoryview`. Its pointers hold until that is released.
inline Py_buffer buffer_of(nanobind::handle memoryview) {
  constexpr int any_layout_read_only = 0x11c;  // PyBUF_FULL_RO
  Py_buffer view{};
  if (PyObject_GetBuffer(memoryview.ptr(), &view, any_layout_read_only) != 0) {
    throw nanobind::python_error();
  }
  const Py_buffer description = view;
  PyBuffer_Release(&view);
  return description;
}

/// It is the calling thread's state only if that thread has the GIL.
inline PyThreadState* running_thread_state() {
  if (PyThreadState_GetUnchecked != nullptr) return PyThreadState_GetUnchecked();
  return _PyThreadState_UncheckedGet();
}

}  // namespace headrace::python
