#include "headrace/loader.h"

#include "src/base/core/access.h"
#include "src/base/core/fail.h"
#include "src/loader/busy_consumer.h"
#include "src/loader/engine.h"

namespace headrace {
namespace {

using detail::Engine;
using detail::fail;

/// Checks what a `Loader` holds, which is null once it has been moved from.
Engine* checked(const std::unique_ptr<Engine>& engine) {
  if (engine == nullptr) fail<UsageError>("loader: it has been moved from");
  return engine.get();
}

detail::ByteTables tables_among(const detail::ByteTables& all, std::span<const std::string> names) {
  detail::ByteTables some;
  for (const std::string& name : names) {
    if (const auto found = all.find(name); found != all.end()) some.insert(*found);
  }
  return some;
}

}  // namespace

Loader::Loader(const DataStream& stream, const LoaderOptions& options)
    : impl_(std::make_unique<Engine>(stream, options)) {}

Loader::~Loader() = default;
Loader::Loader(Loader&& other) noexcept = default;
Loader& Loader::operator=(Loader&& other) noexcept = default;

Loader::Iterator Loader::begin() {
  Iterator first = before_begin();
  ++first;
  return first;
}

Loader::Iterator Loader::before_begin() {
  Engine& engine = *checked(impl_);
  return {engine, engine.begin_loop()};
}

void Loader::request(std::vector<std::size_t> indices, std::uint64_t draws) {
  checked(impl_)->request({std::move(indices), draws});
}

std::uint64_t Loader::next_epoch() const {
  return checked(impl_)->next_epoch();
}

void Loader::set_epoch(std::uint64_t epoch, std::size_t first_batch) {
  checked(impl_)->set_epoch({epoch, first_batch});
}

std::string Loader::state() const {
  return checked(impl_)->state();
}

void Loader::restore(std::string_view state) {
  checked(impl_)->restore(state);
}

const DataStream& Loader::stream() const {
  return checked(impl_)->stream();
}

Profile Loader::profile() const {
  return checked(impl_)->profile();
}

Loader::Iterator::Iterator(Engine& engine, std::uint64_t loop) : engine_(&engine), loop_(loop) {}

const Batch& Loader::Iterator::operator*() const {
  if (!batch_) fail<UsageError>("loader: the iterator is at the end of its epoch");
  return *batch_;
}

Loader::Iterator& Loader::Iterator::operator++() {
  batch_.reset();  // Its buffer can then serve the batch that is about to be begun.
  if (has_had_last_ && loop_ != engine_->latest_loop()) return *this;
  batch_ = engine_->next(loop_);
  has_had_last_ = !batch_ || engine_->has_given_all();
  return *this;
}

detail::BusyConsumer::BusyConsumer(Loader& loader, std::span<const std::string> as_bytes,
                                   const std::shared_ptr<BatchMemory>& memory)
    : engine_(*checked(Access::impl(loader))),
      tables_(tables_among(engine_.scheduler().byte_tables(), as_bytes)),
      loop_(engine_.begin_loop(tables_, memory)) {
  engine_.scheduler().set_consumer_computes(true);
}

detail::BusyConsumer::~BusyConsumer() {
  engine_.scheduler().set_consumer_computes(false);
}

std::optional<Batch> detail::BusyConsumer::next() {
  return engine_.next(loop_);
}

double detail::BusyConsumer::latest_wait() const {
  return engine_.latest_wait();
}

}  // namespace headrace
