#include "headrace/run.h"

#include "training/run/loop/train_loop.h"

namespace headrace {

Run::Run(const Dataset& data, const RunOptions& options)
    : impl_(std::make_unique<detail::TrainLoop>(data, options)) {}

Run::~Run() = default;
Run::Run(Run&& other) noexcept = default;
Run& Run::operator=(Run&& other) noexcept = default;

void Run::train(const RunCallbacks& callbacks) {
  impl_->train(callbacks);
}

void Run::save() {
  impl_->save_if_possible();
}

const std::vector<EpochResult>& Run::epochs() const {
  return impl_->epochs();
}

std::optional<std::size_t> Run::best_epoch() const {
  return impl_->best_epoch();
}

Checkpoint Run::model() const {
  return impl_->model();
}

const RunSettings& Run::settings() const {
  return impl_->prepared().options.settings;
}

const std::string& Run::learning() const {
  return impl_->learning();
}

const Dataset& Run::train_data() const {
  return impl_->prepared().data.train;
}

const std::optional<Dataset>& Run::valid_data() const {
  return impl_->prepared().data.valid;
}

const Trainer& Run::trainer() const {
  return impl_->trainer();
}

const Loader& Run::loader() const {
  return impl_->loader();
}

}  // namespace headrace
