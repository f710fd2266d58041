#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "datasets/fuel/library/libhdf5.h"

namespace headrace::detail::fuel {

/// An attribute of an HDF5 object: a text, or a table with named columns. Throws `BadFile`.
class Attribute {
 public:
  static std::optional<Attribute> find(hid_t object, const char* name);

  /// Empty unless it is one text of fixed length.
  std::string text() const;

  bool has_column(const char* name) const;
  std::vector<std::string> texts(const char* column) const;
  std::vector<std::int64_t> integers(const char* column) const;

  /// A null reference is 0.
  std::vector<hobj_ref_t> references(const char* column) const;

 private:
  explicit Attribute(Handle attribute);

  Handle column_type(const char* column) const;

  /// Each row of the column as `type`, in as many `T` as that takes.
  template <typename T>
  std::vector<T> read_column(const char* column, hid_t type) const;

  Handle attribute_;
  Handle type_;
  std::size_t rows_ = 0;
};

}  // namespace headrace::detail::fuel
