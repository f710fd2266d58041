#include "headrace/generator.h"

#include "src/base/core/access.h"
#include "src/base/core/faults.h"
#include "src/loader/feeds/packed_rows.h"
#include "src/stream/feed.h"

namespace headrace {
namespace detail {
namespace {

using GeneratorFunction = std::function<void(GeneratorContext&)>;

/// Collects one call's examples into batches.
class Yields final : public GeneratorContext {
 public:
  Yields(const RowPacker& packer, const FeedCall& call)
      : packer_(packer), call_(call), random_(call.seed, "generator", {.epoch = call.epoch}) {}

  void yield(const Example& example) override { add(packer_.pack(example)); }

  void yield_many(const Batch& examples) override {
    for (PackedRow& row : packer_.pack(examples)) add(std::move(row));
  }

  std::uint64_t epoch() const override { return call_.epoch; }
  Random& random() override { return random_; }
  const std::stop_token& stop() const override { return call_.stop; }

  void flush() {
    if (rows_.empty()) return;
    BatchContents contents{packer_.unpack(rows_), rows_.size()};
    rows_.clear();
    call_.push(std::move(contents));
  }

 private:
  void add(PackedRow row) {
    if (stop().stop_requested()) throw Cancelled("generator: the loader wants no more");
    rows_.push_back(std::move(row));
    if (rows_.size() == call_.grouping.batch_size) flush();
  }

  const RowPacker& packer_;
  const FeedCall& call_;
  Random random_;
  std::vector<PackedRow> rows_;
};

class GeneratorProducer final : public Producer {
 public:
  GeneratorProducer(const RowPacker& packer, const GeneratorFunction& function)
      : packer_(packer), function_(function) {}

  void produce(const FeedCall& call) override {
    Yields yields(packer_, call);
    try {
      function_(yields);
    } catch (const Error&) {
      yields.flush();
      throw;
    } catch (...) {
      yields.flush();
      fail_in_user_code("generator");
    }
    yields.flush();
  }

 private:
  const RowPacker& packer_;
  const GeneratorFunction& function_;
};

class GeneratorFeed final : public Feed {
 public:
  GeneratorFeed(RowPacker packer, GeneratorFunction function, const GeneratorOptions& options)
      : Feed({.name = "the generator", .capacity = options.capacity}, packer.schema()),
        packer_(std::move(packer)),
        function_(std::move(function)) {
    if (!function_) fail<UsageError>("generator: the function is empty");
    if (options.capacity == 0) fail<UsageError>("generator: capacity must be at least 1");
  }

  std::unique_ptr<Producer> open(const LoaderOptions& /*options*/) const override {
    return std::make_unique<GeneratorProducer>(packer_, function_);
  }

 private:
  RowPacker packer_;
  GeneratorFunction function_;
};

}  // namespace
}  // namespace detail

Generator::Generator(const Schema& schema, detail::GeneratorFunction function,
                     const GeneratorOptions& options)
    : impl_(std::make_shared<detail::GeneratorFeed>(detail::RowPacker(schema, "generator"),
                                                    std::move(function), options)) {}

DataStream::DataStream(const Generator& generator, const SequentialScheme& scheme,
                       const StreamOptions& options)
    : impl_(detail::describe_feed(detail::Access::impl(generator), scheme, options)) {}

}  // namespace headrace
