#pragma once

// A table's columns as batches hold them.

#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "headrace/loader.h"

namespace headrace::detail {

// A cell's key stands for its value. Hashed ids come from keys, so these must never change.
inline constexpr std::uint64_t missing_key = 0;
std::uint64_t text_key(std::string_view usual_spelling);
std::uint64_t number_key(double number);

/// Where a column is in a schema.
struct ColumnPlace {
  std::size_t source = 0;
  std::size_t element = 0;
  /// The source's.
  std::size_t width = 0;
  /// Whether its cells are keys already.
  bool is_text = false;
};

/// The names of the columns in `numbers` or `texts`; none if the schema lacks that source, or a
/// transformer has changed its type or shape.
std::span<const std::string> column_names(const Schema& schema, bool of_texts);

/// An unknown name is a `UsageError` from `operation`. Names in the table's order are found
/// fastest.
std::vector<ColumnPlace> place_columns(const Schema& schema, std::span<const std::string> names,
                                       std::string_view operation);

/// One column of a batch, which must outlive it.
class BatchColumn {
 public:
  BatchColumn(const std::vector<Source>& sources, const ColumnPlace& place)
      : cells_(std::get<Tensor>(sources[place.source].data).bytes().data()), place_(place) {}

  /// Of rows that lie end to end at `cells`.
  BatchColumn(const std::byte* cells, const ColumnPlace& place) : cells_(cells), place_(place) {}

  /// NaN for a missing cell.
  double number(std::size_t row) const { return load<double>(row); }

  std::uint64_t key(std::size_t row) const {
    return place_.is_text ? load<std::uint64_t>(row) : number_key(number(row));
  }

 private:
  template <typename T>
  T load(std::size_t row) const {
    T value{};
    std::memcpy(&value, cells_ + sizeof(T) * (row * place_.width + place_.element), sizeof(T));
    return value;
  }

  const std::byte* cells_;
  ColumnPlace place_;
};

/// A table's good examples in order, in batches of a size that suits its width.
DataStream stream_of_rows(const Dataset& dataset);

}  // namespace headrace::detail
