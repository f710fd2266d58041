#include "datasets/fuel/library/attribute.h"

#include <cstring>

#include "datasets/fuel/bad_file.h"
#include "datasets/fuel/library/types.h"

namespace headrace::detail::fuel {
namespace {

constexpr std::size_t most_bytes = 64 << 20;

bool is_fixed_text(hid_t type) {
  const Hdf5 hdf5;
  return hdf5->H5Tget_class(type) == H5T_STRING && hdf5->H5Tis_variable_str(type) == 0;
}

std::string without_padding(const char* text, std::size_t width) {
  return {text, strnlen(text, width)};
}

}  // namespace

std::optional<Attribute> Attribute::find(hid_t object, const char* name) {
  const Hdf5 hdf5;
  if (hdf5.check(hdf5->H5Aexists(object, name)) == 0) return std::nullopt;
  return Attribute(hdf5.own(hdf5->H5Aopen(object, name, H5P_DEFAULT)));
}

Attribute::Attribute(Handle attribute) : attribute_(std::move(attribute)) {
  const Hdf5 hdf5;
  type_ = hdf5.own(hdf5->H5Aget_type(attribute_.get()));
  const Handle space = hdf5.own(hdf5->H5Aget_space(attribute_.get()));
  rows_ = hdf5.check(hdf5->H5Sget_simple_extent_npoints(space.get()));
  const std::size_t width = hdf5->H5Tget_size(type_.get());
  if (width == 0 || rows_ > most_bytes / width) {
    fail<BadFile>("an attribute claims {} rows of {} bytes", rows_, width);
  }
}

std::string Attribute::text() const {
  const Hdf5 hdf5;
  if (rows_ != 1 || !is_fixed_text(type_.get())) return {};
  std::vector<char> letters(hdf5->H5Tget_size(type_.get()));
  hdf5.check(hdf5->H5Aread(attribute_.get(), type_.get(), letters.data()));
  return without_padding(letters.data(), letters.size());
}

bool Attribute::has_column(const char* name) const {
  const Hdf5 hdf5;
  return hdf5->H5Tget_class(type_.get()) == H5T_COMPOUND &&
         hdf5->H5Tget_member_index(type_.get(), name) >= 0;
}

Handle Attribute::column_type(const char* column) const {
  const Hdf5 hdf5;
  if (!has_column(column)) fail<BadFile>("it has no column '{}'", column);
  const int index = hdf5->H5Tget_member_index(type_.get(), column);
  Handle type = hdf5.own(hdf5->H5Tget_member_type(type_.get(), index));
  // libhdf5 would read wherever the column claims to be.
  const std::size_t end =
      hdf5->H5Tget_member_offset(type_.get(), index) + hdf5->H5Tget_size(type.get());
  if (end > hdf5->H5Tget_size(type_.get())) {
    fail<BadFile>("its column '{}' is damaged", column);
  }
  return type;
}

template <typename T>
std::vector<T> Attribute::read_column(const char* column, hid_t type) const {
  const Hdf5 hdf5;
  const std::size_t width = hdf5->H5Tget_size(type);
  const Handle row = hdf5.own(hdf5->H5Tcreate(H5T_COMPOUND, width));
  hdf5.check(hdf5->H5Tinsert(row.get(), column, 0, type));
  std::vector<T> values(rows_ * width / sizeof(T));
  if (rows_ > 0) hdf5.check(hdf5->H5Aread(attribute_.get(), row.get(), values.data()));
  return values;
}

std::vector<std::string> Attribute::texts(const char* column) const {
  const Handle type = column_type(column);
  if (!is_fixed_text(type.get())) fail<BadFile>("its column '{}' is not fixed-length text", column);
  const std::vector<char> letters = read_column<char>(column, type.get());
  std::vector<std::string> values;
  for (std::size_t row = 0; row < rows_; ++row) {
    const std::size_t width = letters.size() / rows_;
    values.push_back(without_padding(&letters[row * width], width));
  }
  return values;
}

std::vector<std::int64_t> Attribute::integers(const char* column) const {
  const Hdf5 hdf5;
  if (!describe_element(column_type(column).get()).is_integer()) {
    fail<BadFile>("its column '{}' does not hold integers", column);
  }
  return read_column<std::int64_t>(column, hdf5.native_type(DType::int64));
}

std::vector<hobj_ref_t> Attribute::references(const char* column) const {
  const Hdf5 hdf5;
  if (hdf5->H5Tequal(column_type(column).get(), *hdf5->H5T_STD_REF_OBJ_g) <= 0) {
    fail<BadFile>("its column '{}' does not hold object references", column);
  }
  return read_column<hobj_ref_t>(column, *hdf5->H5T_STD_REF_OBJ_g);
}

}  // namespace headrace::detail::fuel
