// What the targets do with a data set that they could open.

#include <algorithm>
#include <sstream>

#include "src/base/core/access.h"
#include "src/codecs/formats.h"
#include "src/image/bad_image.h"
#include "src/stream/reader.h"
#include "tests/fuzz/targets.h"

namespace headrace::fuzz {
namespace {

using namespace detail;

constexpr std::size_t most_examples = 12;

/// Throws `OutOfBudget` if an example is large. A loader would let it run alone.
void refuse_large_examples(const Reader& reader) {
  Budget budget(most_scratch);
  Scratch scratch(budget, Use::scratch);
  const Fetch fetch(scratch, Fetch::Waiting::allowed);
  for (std::size_t index = 0; index < reader.size(); ++index) {
    for (std::size_t source = 0; source < reader.schema().sources.size(); ++source) {
      try {
        const Record record = reader.fetch(index, source, fetch);
        if (auto* image = std::get_if<EncodedImage>(&record)) verify_image(image->bytes, scratch);
        if (const auto* unread = std::get_if<const UnreadImage*>(&record)) {
          scratch.charge(3 * (*unread)->size.area());
          (*unread)->read(Window::whole((*unread)->size), fetch);
        }
      } catch (const Error&) {     // NOLINT(bugprone-empty-catch): a loader meets it again.
      } catch (const BadImage&) {  // NOLINT(bugprone-empty-catch)
      }
    }
  }
}

/// Returns the examples that were not bad.
std::size_t run_epoch(const DataStream& stream) {
  std::size_t examples = 0;
  for (const Batch& batch : Loader(stream, {.workers = 1, .memory_budget = 8 * most_scratch})) {
    examples += batch.keys().size();
  }
  return examples;
}

DataStream stream_of(const Dataset& dataset) {
  return {dataset, ShuffledScheme{.batch_size = 4}, {.on_error = OnError::skip}};
}

}  // namespace

void use(const Dataset& all, std::string_view input) {
  const Dataset dataset = subset(all, 0, std::min(all.size(), most_examples));
  refuse_large_examples(*Access::impl(dataset));
  Random random = random_for(input);
  if (random.integer(0, 2) == 0) {
    const InspectReport report = inspect(dataset, {.workers = 1});
    std::ostringstream() << report;
    if (report.bad.size() == report.examples) throw DataError("every example is bad");
    return;
  }
  DataStream stream = stream_of(dataset);
  if (dataset.schema().contains("boxes") && random.integer(0, 3) == 0) {
    contact_sheet(stream, {.examples = 2, .columns = 2, .cell_size = 32, .loader = {.workers = 1}});
  }
  const SourceSpec& first = dataset.schema().sources.at(0);
  if (!table_layout(dataset).empty() && !dataset.schema().contains("wide")) {
    stream = stream | fit(choose_preprocessing(dataset).pipeline, dataset);
  } else if (first.dtype == DType::uint8 && first.shape.size() == 3 && random.integer(0, 1) == 0) {
    stream = stream | RandomResizedCrop(3, 3, {.which_sources = {first.name}});
  }
  if (run_epoch(stream) == 0) throw DataError("every example is bad");
}

}  // namespace headrace::fuzz
