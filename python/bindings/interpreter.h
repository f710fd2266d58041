#pragma once

// The rules that keep Headrace's threads and the interpreter from waiting on each other:
//
// - A call that may take one of the library's locks, or wait, runs without the GIL.
// - A thread takes the GIL only to call a user's function, when it holds none of those locks.
//   Dropping a reference never takes it.
// - Once the interpreter has begun to exit, only the main thread enters it.

#include <functional>
#include <future>
#include <memory>
#include <stdexcept>

#include <nanobind/nanobind.h>

#include "headrace/interruption.h"

namespace headrace::python {

namespace nb = nanobind;

/// Call it once, as the module is imported.
void watch_forks_and_exit(void (*close_loaders)());

/// Differs between a process and the child of its fork.
int process_generation();

bool is_main_thread();
bool is_exiting();

/// A reference that any thread may drop at any time. Without the GIL, that takes effect when one of
/// Headrace's calls next has it.
using Held = std::shared_ptr<PyObject>;
Held hold(nb::handle object);

/// Calls Python code, which may release the GIL. Use this and not nanobind's operator: a thread
/// that wakes up in an interpreter that is exiting would be unwound through C++.
nb::object call(nb::handle function, const nb::tuple& arguments, nb::handle keywords = {});

/// Something that the package exports, such as a class.
nb::object from_package(const char* name);

/// Carries a Python exception through the library, on any thread.
class PythonError : public std::runtime_error {
 public:
  /// Both need the GIL. An error from a user's `function` may wait in a loader to which its
  /// traceback refers, so that function keeps the exception.
  explicit PythonError(const nb::python_error& error);
  PythonError(const nb::python_error& error, nb::handle function);

  /// Needs the GIL.
  nb::object exception() const;

  /// Whether it is one that `except Exception` lets through, as KeyboardInterrupt is.
  bool is_interrupt() const { return is_interrupt_; }

 private:
  bool is_interrupt_;
  /// The exception, or a `Raised` of _handle.py.
  Held held_;
};

/// Work that the interpreter's exit waits for, if only for a moment.
class Activity {
 public:
  Activity();
  Activity(const Activity&) = delete;
  Activity& operator=(const Activity&) = delete;
  ~Activity();
};

/// Takes the GIL, on any thread that lacks it. Throws `Cancelled` if the interpreter is exiting.
class WithGil {
 public:
  WithGil();
  ~WithGil();

 private:
  Activity activity_;
};

/// For a thread without the GIL: throws what a signal's handler raises, or at the interpreter's
/// exit.
void check_signals();

/// Releases the GIL. The library's waits then obey Ctrl-C, and end if the interpreter exits.
class WithoutGil {
 public:
  WithoutGil();
  ~WithoutGil();

 private:
  InterruptionCheck check_;
  PyThreadState* state_;
};

/// Both need the GIL, and release it. The first obeys Ctrl-C, and the second gives up after a
/// second and never throws.
void wait_for(const std::shared_future<void>& done);
void wait_briefly_for(const std::shared_future<void>& done);

/// Runs work that cannot be interrupted on a thread of its own, and waits for it. After a Ctrl-C it
/// is left to finish, so it must own all that it uses.
void run_abandonably(std::function<void()> work);

}  // namespace headrace::python
