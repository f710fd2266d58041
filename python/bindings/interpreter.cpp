#include "interpreter.h"

#include <atomic>
#include <chrono>
#include <mutex>
#include <string>
#include <thread>
#include <utility>

#include <pthread.h>
#include <unistd.h>

#include "headrace/error.h"
#include "stable_abi.h"

// glibc calls `function` as the thread ends, and keeps the library that holds `symbol` until then.
extern "C" int __cxa_thread_atexit_impl(void (*function)(void*), void* argument, void* symbol);

namespace headrace::python {
namespace {

using namespace std::chrono_literals;

/// How long a function that is stuck may hold up an exit, or the dropping of its loader.
constexpr auto patience = 1s;

PyInterpreterState* interpreter = nullptr;
int generation = 0;
unsigned long main_thread = 0;
std::atomic<bool> has_exit_begun = false;
std::atomic<int> activities = 0;

/// Making a thread state takes a lock of CPython's without the GIL, so a fork must wait for it.
std::mutex making_thread_state;

/// The references that were dropped without the GIL. It has no lock that a fork could leave taken.
struct Dropped {
  PyObject* object;
  Dropped* next;
};
std::atomic<Dropped*> dropped = nullptr;

bool has_gil() {
  // `PyGILState_Check` always says yes once any library has made a second interpreter.
  const PyThreadState* own = PyGILState_GetThisThreadState();
  return own != nullptr && own == running_thread_state();
}

void drop(PyObject* object) {
  if (has_gil()) return Py_DecRef(object);
  auto* entry = new Dropped{object, dropped.load()};
  while (!dropped.compare_exchange_weak(entry->next, entry)) {
  }
}

void release_dropped() {
  for (Dropped* next = dropped.exchange(nullptr); next != nullptr;) {
    const std::unique_ptr<Dropped> entry(next);
    next = entry->next;
    Py_DecRef(entry->object);
  }
}

/// Before 3.14, CPython ends a thread that asks for the GIL during its exit, by unwinding it. That
/// would abort the process at the first `catch (...)` or destructor, so the thread stays here.
class StayAtExit {
 public:
  ~StayAtExit() {
    while (is_unwinding_) pause();
  }
  void has_returned() { is_unwinding_ = false; }

 private:
  bool is_unwinding_ = true;
};

// Inlined into a destructor, it would terminate instead of staying.
[[gnu::noinline]] void take_gil(PyThreadState* state) {
  StayAtExit stay;
  PyEval_RestoreThread(state);
  release_dropped();
  stay.has_returned();
}

/// One of Headrace's threads keeps its state between calls, and with it any `threading.local`.
class OwnThreadState {
 public:
  OwnThreadState() {
    const std::lock_guard lock(making_thread_state);
    state_ = PyThreadState_New(interpreter);
    if (state_ == nullptr) throw std::bad_alloc();
  }

  ~OwnThreadState() {
    const Activity activity;
    if (has_exit_begun) return;
    take_gil(state_);
    PyThreadState_Clear(state_);
    PyThreadState_DeleteCurrent();
  }

  PyThreadState* get() const { return state_; }

 private:
  PyThreadState* state_;
};

PyThreadState* thread_state() {
  if (PyThreadState* state = PyGILState_GetThisThreadState()) return state;
  // Python finds a thread's state under a pthread key, which must outlast the state. Older builds
  // of conda's libstdc++ would destroy a `thread_local` only after that key has been cleared.
  auto* own = new OwnThreadState;
  const auto destroy = [](void* state) { delete static_cast<OwnThreadState*>(state); };
  __cxa_thread_atexit_impl(destroy, own, static_cast<void*>(&interpreter));
  return own->get();
}

void refuse_if_exiting() {
  if (has_exit_begun && !is_main_thread()) throw Cancelled("the interpreter is exiting");
}

std::string summary_of(const nb::python_error& error) {
  const nb::object lines = call(nb::module_::import_("traceback").attr("format_exception_only"),
                                nb::make_tuple(error.value()));
  const auto text = nb::steal<nb::bytes>(
      PyUnicode_AsEncodedString(nb::object(lines[0]).ptr(), "utf-8", "backslashreplace"));
  return {text.c_str(), text.size() - 1};  // Without its line end.
}

void begin_exit(void (*close_loaders)()) {
  has_exit_begun = true;
  close_loaders();
  const WithoutGil released;
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (activities > 0 && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(1ms);
  }
}

}  // namespace

void watch_forks_and_exit(void (*close_loaders)()) {
  interpreter = PyInterpreterState_Get();
  const nb::object main = nb::module_::import_("threading").attr("main_thread")();
  main_thread = nb::cast<unsigned long>(main.attr("ident"));
  pthread_atfork([] { making_thread_state.lock(); }, [] { making_thread_state.unlock(); },
                 [] {
                   making_thread_state.unlock();
                   ++generation;
                   main_thread = PyThread_get_thread_ident();
                   activities = 0;
                 });
  nb::module_::import_("atexit").attr("register")(
      nb::cpp_function([close_loaders] { begin_exit(close_loaders); }));
}

int process_generation() {
  return generation;
}

bool is_main_thread() {
  return PyThread_get_thread_ident() == main_thread;
}

bool is_exiting() {
  return has_exit_begun;
}

Held hold(nb::handle object) {
  return {object.inc_ref().ptr(), drop};
}

[[gnu::noinline]] nb::object call(nb::handle function, const nb::tuple& arguments,
                                  nb::handle keywords) {
  StayAtExit stay;
  PyObject* result = PyObject_Call(function.ptr(), arguments.ptr(), keywords.ptr());
  stay.has_returned();
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

nb::object from_package(const char* name) {
  const nb::object package = nb::steal(PyImport_GetModule(nb::str("headrace").ptr()));
  if (!package.is_valid()) throw nb::import_error("headrace is no longer in sys.modules");
  return package.attr(name);
}

PythonError::PythonError(const nb::python_error& error)
    : std::runtime_error(summary_of(error)),
      is_interrupt_(!error.matches(PyExc_Exception)),
      held_(hold(error.value())) {}

PythonError::PythonError(const nb::python_error& error, nb::handle function)
    : std::runtime_error(summary_of(error)),
      is_interrupt_(!error.matches(PyExc_Exception)),
      held_(hold(call(nb::object(from_package("_handle").attr("Raised")),
                      nb::make_tuple(function, error.value())))) {}

nb::object PythonError::exception() const {
  if (PyExceptionInstance_Check(held_.get())) return nb::borrow(held_.get());
  const nb::object kept = call(held_.get(), nb::tuple());
  return kept.is_none() ? call(from_package("Error"), nb::make_tuple(what())) : kept;
}

Activity::Activity() {
  ++activities;
}

Activity::~Activity() {
  --activities;
}

WithGil::WithGil() {
  // After counting as an activity, so that the exit either waits for this thread or is seen by it.
  refuse_if_exiting();
  take_gil(thread_state());
}

WithGil::~WithGil() {
  PyEval_SaveThread();
}

void check_signals() {
  refuse_if_exiting();
  if (!is_main_thread()) return;  // Python runs its handlers nowhere else.
  const WithGil gil;
  if (PyErr_CheckSignals() != 0) throw PythonError(nb::python_error());
}

WithoutGil::WithoutGil() : check_(check_signals), state_(PyEval_SaveThread()) {}

WithoutGil::~WithoutGil() {
  take_gil(state_);
}

void wait_for(const std::shared_future<void>& done) {
  const WithoutGil released;
  while (done.wait_for(100ms) != std::future_status::ready) check_signals();
}

void wait_briefly_for(const std::shared_future<void>& done) {
  if (has_exit_begun) return;  // The exit has waited already.
  PyThreadState* state = PyEval_SaveThread();
  done.wait_for(patience);
  take_gil(state);
}

void run_abandonably(std::function<void()> work) {
  const auto is_abandoned = std::make_shared<std::atomic<bool>>(false);
  std::packaged_task<void()> task([work = std::move(work), is_abandoned] {
    const InterruptionCheck check([&] {
      if (*is_abandoned) throw Cancelled("the call was interrupted");
    });
    work();
  });
  const std::shared_future<void> done = task.get_future().share();
  std::thread([task = std::move(task), activity = std::make_unique<Activity>()]() mutable {
    task();
  }).detach();
  try {
    wait_for(done);
  } catch (...) {
    *is_abandoned = true;
    throw;
  }
  done.get();
}

}  // namespace headrace::python
