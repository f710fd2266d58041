#include <algorithm>

#include "datasets/arrow/sources.h"
#include "datasets/arrow/table.h"
#include "datasets/common/choose_split.h"
#include "datasets/common/files.h"
#include "headrace/arrow.h"
#include "src/base/core/fail.h"

namespace headrace {
namespace detail {
namespace {

using Batches = std::vector<std::unique_ptr<ArrowBatch>>;

class HeldInput final : public ArrowInput {
 public:
  HeldInput(Batches batches, const ArrowPart& part)
      : ArrowInput(part.name),
        held_(std::make_shared<const HeldBatches>(std::move(batches), part.rows, part.name)) {
    if (held_->size() == 0) fail<DataError>("{}: it has no rows", name());
  }

  const ArrowBatch& sample() const override { return *held_->batches()[0]; }
  std::shared_ptr<const HeldBatches> held() const override { return held_; }

  void for_each_batch(ColumnNumbers /*columns*/,
                      FunctionRef<void(const ArrowBatch&)> take) const override {
    for (const auto& batch : held_->batches()) take(*batch);
  }

 private:
  std::shared_ptr<const HeldBatches> held_;
};

Dataset open_batches(Batches batches, OpenOptions options, const ArrowOptions& arrow,
                     const ArrowPart& part) {
  const HeldInput input(std::move(batches), part);
  if (!options.format.empty() && options.format != "arrow") {
    fail<UsageError>("{}: it is Arrow's, and not in the format '{}'", part.name, options.format);
  }
  Account account{.format = "arrow"};
  if (std::ranges::count(part.splits, options.split) > 0) {
    account.split = std::exchange(options.split, "");
    account.splits = part.splits;
  }
  expect_no_split(part.name, options);
  const ArrowPlan plan = plan_columns(input, options, arrow, account);
  if (plan.is_table) return open_arrow_table(input, plan, options);
  const Opening opening(arrow.root.empty() ? std::filesystem::current_path() : arrow.root, options);
  return open_arrow_sources(input, plan, opening.path(), opening.options());
}

Batches all_batches(ArrowArrayStream* given, const std::string& name) {
  ArrowStream stream(ArrowOwner<ArrowArrayStream>(given), name);
  Batches batches;
  while (std::unique_ptr<ArrowBatch> batch = stream.next()) batches.push_back(std::move(batch));
  return batches;
}

Batches one_batch(ArrowSchema* given_schema, ArrowArray* given_array, const std::string& name) {
  ArrowOwner<ArrowSchema> schema(given_schema);
  ArrowOwner<ArrowArray> array(given_array);
  if (!schema.is_live() || !array.is_live()) {
    fail<UsageError>("{}: the Arrow schema or array is null or released", name);
  }
  const auto field = std::make_shared<const ArrowField>(parse_field(*schema.get(), name));
  Batches batches;
  batches.push_back(std::make_unique<ArrowBatch>(field, std::move(array), name));
  return batches;
}

}  // namespace
}  // namespace detail

ArrowDataset::ArrowDataset(ArrowArrayStream* stream, const OpenOptions& options,
                           const ArrowOptions& arrow, const ArrowPart& part)
    : Dataset(detail::open_batches(detail::all_batches(stream, part.name), options, arrow, part)) {}

ArrowDataset::ArrowDataset(ArrowSchema* schema, ArrowArray* array, const OpenOptions& options,
                           const ArrowOptions& arrow, const ArrowPart& part)
    : Dataset(detail::open_batches(detail::one_batch(schema, array, part.name), options, arrow,
                                   part)) {}

}  // namespace headrace
