#include "training/execution/distributed/row_exchange.h"

#include <algorithm>

#include "training/execution/distributed/message.h"

namespace headrace::detail {

RowExchange::RowExchange(Network& network) {
  for (std::size_t place = 0; place < network.plan().parameters.size(); ++place) {
    Parameter& parameter = network.parameter(place);
    if (parameter.spec().is_table && !parameter.is_frozen()) tables_.push_back(&parameter);
  }
}

void RowExchange::write(std::string& message) {
  for (const Parameter* table : tables_) {
    Backend& backend = table->backend();
    const RowGradient rows = table->gathered_rows();
    numbers_.resize(rows.count);
    if (rows.count > 0) {
      backend.merge_rows(rows);
      backend.download_bytes(rows.rows, rows.count * sizeof(std::int64_t), numbers_.data());
    }
    const std::size_t count = std::ranges::find(numbers_, RowGradient::no_row) - numbers_.begin();
    message += as_message(count);
    if (count == 0) continue;
    message.append(reinterpret_cast<const char*>(numbers_.data()), count * sizeof(std::int64_t));
    const std::size_t bytes = count * rows.width * sizeof(float);
    backend.download_bytes(rows.values, bytes, extend(message, bytes));
  }
}

void RowExchange::read(std::span<std::string_view> messages) {
  for (Parameter* table : tables_) {
    table->drop_gradient();
    for (std::string_view& message : messages) {
      const RowGradient rows = table->next_rows(take_value<std::size_t>(message));
      if (rows.count == 0) continue;
      const auto upload = [&](std::size_t bytes, void* to) {
        table->backend().upload_bytes(take_bytes(message, bytes), bytes, to);
      };
      upload(rows.count * sizeof(std::int64_t), rows.rows);
      upload(rows.count * rows.width * sizeof(float), rows.values);
    }
  }
}

}  // namespace headrace::detail
