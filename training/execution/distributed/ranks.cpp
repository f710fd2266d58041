#include "headrace/ranks.h"

#include <cstdlib>
#include <mutex>
#include <utility>

#include "src/system/machine/cores.h"
#include "training/execution/distributed/launcher.h"
#include "training/execution/distributed/rank_group.h"

namespace headrace {

Ranks Ranks::join() {
  static std::mutex mutex;
  // It is never destroyed, because the program may finalise MPI in a destructor of its own.
  static detail::RankGroup* group = nullptr;
  const std::lock_guard lock(mutex);
  if (auto transport = group == nullptr ? detail::open_transport() : nullptr) {
    group = new detail::RankGroup(std::move(transport));
    std::atexit([] { group->end(); });
  }
  const Ranks ranks(group);
  detail::expect_all_joined(ranks.count());
  return ranks;
}

std::size_t Ranks::rank() const {
  return impl_ != nullptr ? impl_->rank() : 0;
}

std::size_t Ranks::count() const {
  return impl_ != nullptr ? impl_->count() : 1;
}

std::size_t Ranks::local_rank() const {
  return impl_ != nullptr ? impl_->local_rank() : 0;
}

std::size_t Ranks::local_count() const {
  return impl_ != nullptr ? impl_->local_count() : 1;
}

std::size_t Ranks::cores() const {
  return impl_ != nullptr ? impl_->cores() : detail::available_cores();
}

std::vector<std::string> Ranks::gather(std::string_view bytes) const {
  if (impl_ == nullptr) return {std::string(bytes)};
  const auto all = impl_->meet(detail::RankGroup::Purpose::gather, bytes);
  return {all.begin(), all.end()};
}

void Ranks::together(const std::function<void()>& work) const {
  if (impl_ == nullptr) return work();
  impl_->together(work);
}

}  // namespace headrace
