#include "headrace/stream.h"

#include "src/base/core/access.h"
#include "src/base/core/fail.h"
#include "src/stream/description.h"

namespace headrace {
namespace {

using detail::Access;
using detail::fail;
using detail::StreamDescription;

}  // namespace

DataStream::DataStream(const Dataset& dataset, const Scheme& scheme, const StreamOptions& options) {
  if (dataset.size() == 0) fail<UsageError>("data stream: the data set has no examples");
  const std::shared_ptr<const detail::Reader>& reader = Access::impl(dataset);
  impl_ = std::make_shared<StreamDescription>(reader, Access::impl(scheme)->bind(*reader), options);
  if (impl_->shares.batches() > 0) return;
  if (impl_->grouping().drop_last) {
    fail<UsageError>("data stream: drop_last leaves nothing, as {} examples are no batch of {}",
                     impl_->epoch_size(), impl_->shares.global_batch_size());
  }
  fail<UsageError>("data stream: dropping the remainder leaves nothing of {} examples for {} ranks",
                   impl_->epoch_size(), options.shard.count);
}

DataStream::DataStream(std::shared_ptr<const StreamDescription> impl) : impl_(std::move(impl)) {}

const Schema& DataStream::schema() const {
  return impl_->schema;
}

const Pipeline& DataStream::pipeline() const {
  return impl_->pipeline;
}

std::size_t DataStream::batch_size() const {
  return impl_->grouping().batch_size;
}

bool DataStream::is_sequential() const {
  return !impl_->sequential_cause.empty();
}

std::size_t DataStream::batches_per_epoch() const {
  impl_->require_length("batches_per_epoch", "has no length");
  return impl_->shares.batches();
}

std::size_t DataStream::examples_per_epoch() const {
  impl_->require_length("examples_per_epoch", "has no length");
  return impl_->shares.examples();
}

std::vector<std::size_t> DataStream::indices(std::uint64_t epoch, std::size_t batch) const {
  impl_->require_length("indices", "has no order to tell");
  if (batch >= impl_->shares.batches()) {
    fail<UsageError>("indices: an epoch has {} batches, so there is no batch {}",
                     impl_->shares.batches(), batch);
  }
  const detail::Shares::Span span = impl_->shares.span({epoch, batch});
  std::vector<std::size_t> found(span.rows);
  impl_->find_examples(epoch, span.first_position, found);
  return found;
}

DataStream operator|(const DataStream& stream, const Pipeline& pipeline) {
  auto longer = std::make_shared<StreamDescription>(*Access::impl(stream));
  for (const Transformer& transformer : pipeline.transformers()) longer->append(transformer);
  return Access::make<DataStream>(std::move(longer));
}

}  // namespace headrace
