#include "headrace/stream.h"

#include <algorithm>

#include "src/core/access.h"
#include "src/core/fail.h"
#include "src/stream/description.h"

namespace headrace {
namespace {

using detail::Access;
using detail::fail;
using detail::StreamDescription;

void append(StreamDescription& stream, const Transformer& transformer) {
  const std::shared_ptr<const detail::Step>& step = Access::impl(transformer);
  const auto same_name = [&](const Transformer& earlier) {
    return Access::impl(earlier)->name() == step->name();
  };
  const std::uint64_t occurrence = std::ranges::count_if(stream.pipeline.transformers(), same_name);
  for (const std::size_t source : step->select(stream.schema)) {
    SourceSpec& spec = stream.schema.sources[source];
    stream.chains[source].push_back(
        {step, occurrence, spec, step->output(spec), stream.stages.size()});
    spec = stream.chains[source].back().output;
  }
  stream.pipeline |= transformer;
  stream.stages.push_back(step->name());
}

}  // namespace

std::vector<std::string> StreamDescription::keys(std::uint64_t epoch, std::size_t first_position,
                                                 std::size_t count) const {
  std::vector<std::size_t> indices(count);
  find_examples(epoch, first_position, indices);
  std::vector<std::string> result(count);
  for (std::size_t i = 0; i < count; ++i) result[i] = reader->key(indices[i]);
  return result;
}

DataStream::DataStream(const Dataset& dataset, const Scheme& scheme, const StreamOptions& options) {
  StreamDescription stream{Access::impl(dataset), Access::impl(scheme), options.seed};
  if (dataset.size() == 0) fail<UsageError>("data stream: the data set has no examples");
  if (stream.batches_per_epoch() == 0) {
    fail<UsageError>("data stream: drop_last leaves nothing, as {} examples are no batch of {}",
                     dataset.size(), stream.batch_size());
  }
  stream.schema = dataset.schema();
  stream.chains.resize(stream.schema.sources.size());
  impl_ = std::make_shared<const StreamDescription>(std::move(stream));
}

DataStream::DataStream(std::shared_ptr<const StreamDescription> impl) : impl_(std::move(impl)) {}

const Schema& DataStream::schema() const {
  return impl_->schema;
}

const Pipeline& DataStream::pipeline() const {
  return impl_->pipeline;
}

std::size_t DataStream::batch_size() const {
  return impl_->batch_size();
}

std::size_t DataStream::batches_per_epoch() const {
  return impl_->batches_per_epoch();
}

std::size_t DataStream::examples_per_epoch() const {
  return impl_->examples_per_epoch();
}

DataStream operator|(const DataStream& stream, const Pipeline& pipeline) {
  auto longer = std::make_shared<StreamDescription>(*Access::impl(stream));
  for (const Transformer& transformer : pipeline.transformers()) append(*longer, transformer);
  return Access::make<DataStream>(std::move(longer));
}

}  // namespace headrace
