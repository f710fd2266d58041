#pragma once

#include <future>
#include <memory>
#include <thread>

#include "convert.h"
#include "headrace/loader.h"
#include "headrace/queue.h"

namespace headrace::python {

/// Holds an object with threads or locks of its own, which a forked child may neither use nor
/// destroy. The GIL guards it.
class Stateful {
 public:
  class Turn;

  /// `name` is for errors.
  Stateful(const char* name, std::shared_ptr<void> object);
  Stateful(Stateful&&) = default;
  ~Stateful();

  /// Throws `UsageError` in a forked child, or once it is closed.
  std::shared_ptr<void> share() const;

 protected:
  bool is_inherited() const { return generation_ != process_generation(); }
  bool is_in_use() const { return turns_ > 0; }

  /// The object goes when no call is using it any more.
  void let_go();

 private:
  const char* name_;
  std::shared_ptr<void> object_;
  int generation_ = process_generation();
  std::thread::id user_;
  int turns_ = 0;
};

/// One call's use of an object that serves one thread at a time. Breaking that rule is a data race
/// in C++, and a `UsageError` here.
class Stateful::Turn {
 public:
  /// A call that `may_nest` may come from a function that another call on the object is running.
  Turn(Stateful& owner, bool may_nest);
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() { --owner_.turns_; }

  void* object() const { return object_.get(); }

 private:
  Stateful& owner_;
  std::shared_ptr<void> object_;
};

/// The module's class for a `T`.
template <typename T>
class Own : public Stateful {
 public:
  Own(const char* name, T object) : Stateful(name, std::make_shared<T>(std::move(object))) {}
};

/// A loader's end waits for users' functions, which need the GIL and may be stuck. So it has a
/// thread of its own, and nobody need wait for it for ever.
template <>
class Own<Loader> : public Stateful {
 public:
  explicit Own(Loader loader);
  Own(Own&& other) noexcept;
  ~Own();

  /// Waits for the end: until Ctrl-C if it `is_patient`, and otherwise for a moment.
  void close(bool is_patient);

  /// Does not wait.
  static void close_all();

 private:
  Own(Loader loader, const std::shared_ptr<std::promise<void>>& end);

  std::shared_future<void> ended_;
};

template <typename T>
Own<T>& own_of(nb::handle value, const char* name) {
  if (!nb::isinstance<Own<T>>(value)) fail_type(name, "one of Headrace's objects", value);
  return *nb::inst_ptr<Own<T>>(value);
}

/// For what any number of threads may use at once.
template <typename T>
struct Convert<std::shared_ptr<const T>> {
  static std::shared_ptr<const T> in(nb::handle value, const char* name) {
    return std::static_pointer_cast<const T>(own_of<T>(value, name).share());
  }
};

template <>
struct Convert<Trace> {
  static Trace in(nb::handle value, const char* name) {
    return *from_python<std::shared_ptr<const Trace>>(value, name);
  }
  static nb::object out(const Trace& trace) { return nb::cast(Own<Trace>("trace", trace)); }
};

template <>
struct Convert<Queue> {
  static Queue in(nb::handle value, const char* name) {
    return *from_python<std::shared_ptr<const Queue>>(value, name);
  }
  static nb::object out(const Queue& queue) { return nb::cast(Own<Queue>("queue", queue)); }
};

}  // namespace headrace::python
