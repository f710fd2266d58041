#include "stateful.h"

#include <set>
#include <string>
#include <system_error>
#include <utility>

namespace headrace::python {
namespace {

/// Never destroyed, since a loader may outlast the static objects.
std::set<Own<Loader>*>& open_loaders() {
  static auto* loaders = new std::set<Own<Loader>*>();
  return *loaders;
}

/// It counts as an activity for as long as the loader has threads.
struct RunningLoader {
  Activity activity;
  std::optional<Loader> loader;
  std::shared_ptr<std::promise<void>> end;

  static void finish(RunningLoader* running) {
    const std::unique_ptr<RunningLoader> owned(running);
    running->loader.reset();
    running->end->set_value();
  }

  /// Called with the GIL.
  static void finish_in_background(RunningLoader* running) {
    try {
      std::thread(finish, running).detach();
    } catch (const std::system_error&) {
      const WithoutGil released;
      finish(running);
    }
  }
};

std::shared_ptr<void> share_loader(Loader loader, std::shared_ptr<std::promise<void>> end) {
  const std::shared_ptr<RunningLoader> running(
      new RunningLoader{{}, std::move(loader), std::move(end)},
      RunningLoader::finish_in_background);
  return {running, &*running->loader};
}

}  // namespace

Stateful::Stateful(const char* name, std::shared_ptr<void> object)
    : name_(name), object_(std::move(object)) {}

Stateful::~Stateful() {
  let_go();
}

void Stateful::let_go() {
  // Left for good, since its threads are not there to be joined.
  if (is_inherited()) new std::shared_ptr<void>(std::move(object_));
  object_.reset();
}

std::shared_ptr<void> Stateful::share() const {
  const auto failure = [&](const char* cause) { return UsageError(name_ + std::string(cause)); };
  if (is_inherited()) throw failure(": it is from before a fork; make a new one in this process");
  if (object_ == nullptr) throw failure(": it is closed");
  return object_;
}

Stateful::Turn::Turn(Stateful& owner, bool may_nest) : owner_(owner), object_(owner.share()) {
  const bool is_own = owner.user_ == std::this_thread::get_id();
  if (owner.is_in_use() && !(is_own && may_nest)) {
    const char* user = is_own ? ": the call that is running this function" : ": another thread";
    throw UsageError(owner.name_ + std::string(user) + " is using it");
  }
  owner.user_ = std::this_thread::get_id();
  ++owner.turns_;
}

Own<Loader>::Own(Loader loader) : Own(std::move(loader), std::make_shared<std::promise<void>>()) {}

Own<Loader>::Own(Loader loader, const std::shared_ptr<std::promise<void>>& end)
    : Stateful("loader", share_loader(std::move(loader), end)), ended_(end->get_future()) {
  open_loaders().insert(this);
}

Own<Loader>::Own(Own&& other) noexcept
    : Stateful(std::move(static_cast<Stateful&>(other))), ended_(std::move(other.ended_)) {
  auto entry = open_loaders().extract(&other);
  if (entry) entry.value() = this;
  open_loaders().insert(std::move(entry));
}

Own<Loader>::~Own() {
  if (open_loaders().erase(this) == 0 || is_inherited()) return;
  let_go();
  wait_briefly_for(ended_);
}

void Own<Loader>::close(bool is_patient) {
  if (is_inherited()) return;
  if (is_in_use()) throw UsageError("loader: it cannot be closed while a call is using it");
  open_loaders().erase(this);
  let_go();
  is_patient ? wait_for(ended_) : wait_briefly_for(ended_);
}

void Own<Loader>::close_all() {
  while (!open_loaders().empty()) open_loaders().extract(open_loaders().begin()).value()->let_go();
}

}  // namespace headrace::python
