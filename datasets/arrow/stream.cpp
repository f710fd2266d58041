#include "datasets/arrow/stream.h"

#include <system_error>

#include "src/base/core/fail.h"
#include "src/system/threads/cancellation.h"

namespace headrace::detail {

ArrowBatch::ArrowBatch(std::shared_ptr<const ArrowField> field, ArrowOwner<ArrowArray> array,
                       std::string_view place)
    : field_(std::move(field)), array_(std::move(array)) {
  const ArrowCell first{field_.get(), array_.get()};
  try {
    check_array(*field_, first.array);
  } catch (const BadCell& fault) {
    fail<DataError>("{}: an Arrow array {}", place, fault.what());
  }
  size_ = first.array->length;
  if (first.type() != ArrowField::Type::structure) {
    columns = {first};
    return;
  }
  for (std::int64_t row = 0; first.array->null_count != 0 && row < first.array->length; ++row) {
    if ((first + row).is_null()) fail<DataError>("{}: a whole row is null; drop such rows", place);
  }
  for (std::size_t column = 0; column < field_->children.size(); ++column) {
    columns.push_back(first.member(column));
  }
}

ArrowStream::ArrowStream(ArrowOwner<ArrowArrayStream> stream, std::string place)
    : stream_(std::move(stream)), place_(std::move(place)) {
  if (!stream_.is_live()) fail<UsageError>("{}: the Arrow stream is null or released", place_);
  ArrowSchema given{};
  expect_success(stream_.get()->get_schema(stream_.get(), &given));
  ArrowOwner<ArrowSchema> schema(&given);
  field_ = std::make_shared<const ArrowField>(parse_field(*schema.get(), place_));
}

std::unique_ptr<ArrowBatch> ArrowStream::next() {
  while (true) {
    check_for_cancellation();
    ArrowArray given{};
    expect_success(stream_.get()->get_next(stream_.get(), &given));
    ArrowOwner<ArrowArray> array(&given);
    if (!array.is_live()) return nullptr;
    if (given.length != 0) return std::make_unique<ArrowBatch>(field_, std::move(array), place_);
  }
}

void ArrowStream::expect_success(int code) {
  if (code == 0) return;
  const char* message = stream_.get()->get_last_error(stream_.get());
  const std::string cause = message != nullptr ? message : std::generic_category().message(code);
  // pyarrow adds a whole traceback.
  const std::size_t end = std::min(cause.find('\n'), cause.find(". Detail: Python exception"));
  fail<DataError>("{}: cannot read its rows: {}", place_, cause.substr(0, end));
}

}  // namespace headrace::detail
