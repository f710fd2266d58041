#include "tests/support/fuel_file.h"

#include <array>
#include <stdexcept>
#include <utility>

#include <hdf5.h>

namespace headrace::testing {
namespace {

constexpr H5Z_filter_t unknown_filter = 300;

template <typename Result>
Result check(Result result) {
  if (result < 0) throw std::runtime_error("libhdf5 could not write the fixture");
  return result;
}

class Id {
 public:
  explicit Id(hid_t id) : id_(check(id)) {}
  Id(Id&& other) noexcept : id_(other.id_) { H5Iinc_ref(id_); }
  Id& operator=(Id&&) = delete;
  ~Id() { H5Idec_ref(id_); }

  operator hid_t() const { return id_; }

 private:
  hid_t id_;
};

hid_t native_type(DType dtype) {
  const std::array types = {
      H5T_NATIVE_UINT8, H5T_NATIVE_INT8,   H5T_NATIVE_UINT16, H5T_NATIVE_INT16, H5T_NATIVE_UINT32,
      H5T_NATIVE_INT32, H5T_NATIVE_UINT64, H5T_NATIVE_INT64,  H5T_NATIVE_FLOAT, H5T_NATIVE_DOUBLE};
  return types[static_cast<std::size_t>(dtype)];
}

Id stored_type(DType dtype, const Hdf5Storage& storage) {
  Id type(H5Tcopy(native_type(dtype)));
  if (storage.half) {
    check(H5Tset_fields(type, 15, 10, 5, 0, 10));
    check(H5Tset_size(type, 2));
    check(H5Tset_ebias(type, 15));
  }
  check(H5Tset_order(type, storage.big_endian ? H5T_ORDER_BE : H5T_ORDER_LE));
  return type;
}

Id text_type(std::size_t width) {
  Id type(H5Tcopy(H5T_C_S1));
  check(H5Tset_size(type, width));
  check(H5Tset_strpad(type, H5T_STR_NULLPAD));
  return type;
}

Id space_of(const Shape& shape, bool may_grow = false) {
  const std::vector<hsize_t> extents(shape.begin(), shape.end());
  std::vector<hsize_t> limits = extents;
  if (may_grow) limits[0] = H5S_UNLIMITED;
  return Id(H5Screate_simple(static_cast<int>(shape.size()), extents.data(), limits.data()));
}

Id creation_of(const Hdf5Storage& storage) {
  Id creation(H5Pcreate(H5P_DATASET_CREATE));
  const std::vector<hsize_t> chunk(storage.chunk.begin(), storage.chunk.end());
  if (!chunk.empty()) check(H5Pset_chunk(creation, static_cast<int>(chunk.size()), chunk.data()));
  if (storage.compact) check(H5Pset_layout(creation, H5D_COMPACT));
  if (storage.shuffle) check(H5Pset_shuffle(creation));
  if (storage.deflate) check(H5Pset_deflate(creation, 1));
  if (storage.checksum) check(H5Pset_fletcher32(creation));
  if (storage.unknown_filter) {
    check(H5Pset_filter(creation, unknown_filter, H5Z_FLAG_OPTIONAL, 0, nullptr));
  }
  return creation;
}

struct Values {
  Shape shape;
  hid_t type;
  const void* data;
};

void write_array(hid_t file, const std::string& name, const Values& values, hid_t type,
                 const Hdf5Storage& storage) {
  Shape whole = values.shape;
  whole[0] = static_cast<std::int64_t>(storage.rows.value_or(whole[0]));
  const Id space = space_of(whole, !storage.chunk.empty());
  const Id array(
      H5Dcreate2(file, name.c_str(), type, space, H5P_DEFAULT, creation_of(storage), H5P_DEFAULT));
  if (values.shape[0] == 0) return;
  const std::vector<hsize_t> start(whole.size());
  const std::vector<hsize_t> count(values.shape.begin(), values.shape.end());
  check(H5Sselect_hyperslab(space, H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr));
  check(H5Dwrite(array, values.type, space_of(values.shape), space, H5P_DEFAULT, values.data));
}

void write_attribute(hid_t file, const std::string& object, const char* name,
                     const Values& values) {
  const Id attribute(H5Acreate_by_name(file, object.c_str(), name, values.type,
                                       space_of(values.shape), H5P_DEFAULT, H5P_DEFAULT,
                                       H5P_DEFAULT));
  check(H5Awrite(attribute, values.type, values.data));
}

hobj_ref_t reference_to(hid_t file, const std::string& name) {
  hobj_ref_t reference = 0;
  check(H5Rcreate(&reference, file, name.c_str(), H5R_OBJECT, -1));
  return reference;
}

void write_splits(hid_t file, const std::vector<SplitEntry>& entries) {
  struct Row {
    std::array<char, 16> split;
    std::array<char, 16> source;
    std::int64_t start;
    std::int64_t stop;
    hobj_ref_t indices;
    std::int8_t available;
  };
  std::vector<Row> rows;
  for (const SplitEntry& entry : entries) {
    const hobj_ref_t indices = entry.indices.empty() ? 0 : reference_to(file, entry.indices);
    rows.push_back({{}, {}, entry.start, entry.stop, indices, entry.available});
    entry.split.copy(rows.back().split.data(), sizeof(Row::split));
    entry.source.copy(rows.back().source.data(), sizeof(Row::source));
  }
  const Id boolean(H5Tenum_create(H5T_NATIVE_INT8));
  for (const std::int8_t value : {0, 1}) {
    check(H5Tenum_insert(boolean, value == 0 ? "FALSE" : "TRUE", &value));
  }
  const Id type(H5Tcreate(H5T_COMPOUND, sizeof(Row)));
  check(H5Tinsert(type, "split", offsetof(Row, split), text_type(sizeof(Row::split))));
  check(H5Tinsert(type, "source", offsetof(Row, source), text_type(sizeof(Row::source))));
  check(H5Tinsert(type, "start", offsetof(Row, start), H5T_NATIVE_INT64));
  check(H5Tinsert(type, "stop", offsetof(Row, stop), H5T_NATIVE_INT64));
  check(H5Tinsert(type, "indices", offsetof(Row, indices), H5T_STD_REF_OBJ));
  check(H5Tinsert(type, "available", offsetof(Row, available), boolean));
  write_attribute(file, ".", "split", {{std::ssize(rows)}, type, rows.data()});
}

}  // namespace

FuelFile::FuelFile(std::filesystem::path path, const Hdf5FileOptions& options)
    : path_(std::move(path)) {
  const Id creation(H5Pcreate(H5P_FILE_CREATE));
  check(H5Pset_userblock(creation, options.user_block));
  const Id access(H5Pcreate(H5P_FILE_ACCESS));
  const H5F_libver_t oldest = options.latest_format ? H5F_LIBVER_LATEST : H5F_LIBVER_EARLIEST;
  check(H5Pset_libver_bounds(access, oldest, H5F_LIBVER_LATEST));
  file_ = check(H5Fcreate(path_.c_str(), H5F_ACC_TRUNC, creation, access));
}

FuelFile::~FuelFile() {
  if (file_ >= 0) H5Fclose(file_);
}

FuelFile& FuelFile::add(const std::string& name, const Tensor& rows, const Hdf5Storage& storage) {
  write_array(file_, name, {rows.shape(), native_type(rows.dtype()), rows.bytes().data()},
              stored_type(rows.dtype(), storage), storage);
  return *this;
}

FuelFile& FuelFile::add_sequences(const std::string& name, const std::vector<Tensor>& rows,
                                  const Hdf5Storage& storage) {
  std::vector<hvl_t> sequences;
  sequences.reserve(rows.size());
  for (Tensor row : rows) sequences.push_back({row.size(), row.bytes().data()});
  const DType dtype = rows.at(0).dtype();
  const Id in_memory(H5Tvlen_create(native_type(dtype)));
  const Id in_file(H5Tvlen_create(stored_type(dtype, storage)));
  write_array(file_, name, {{std::ssize(rows)}, in_memory, sequences.data()}, in_file, storage);
  return *this;
}

// These are the attributes that make a dimension scale.
FuelFile& FuelFile::add_shapes(const std::string& source, const Tensor& shapes) {
  const std::string scale = source + "_shapes";
  add(scale, shapes);
  write_attribute(file_, scale, "CLASS", {{}, text_type(16), "DIMENSION_SCALE"});
  write_attribute(file_, scale, "NAME", {{}, text_type(7), "shapes"});

  struct User {
    hobj_ref_t array;
    std::int64_t axis;
  };
  const User user{reference_to(file_, source), 0};
  const Id user_type(H5Tcreate(H5T_COMPOUND, sizeof(User)));
  check(H5Tinsert(user_type, "dataset", offsetof(User, array), H5T_STD_REF_OBJ));
  check(H5Tinsert(user_type, "dimension", offsetof(User, axis), H5T_NATIVE_INT64));
  write_attribute(file_, scale, "REFERENCE_LIST", {{1}, user_type, &user});

  hobj_ref_t reference = reference_to(file_, scale);
  const hvl_t scales{1, &reference};
  write_attribute(file_, source, "DIMENSION_LIST",
                  {{1}, Id(H5Tvlen_create(H5T_STD_REF_OBJ)), &scales});
  return *this;
}

FuelFile& FuelFile::add_ragged(const std::string& name, const std::vector<Tensor>& rows,
                               const Hdf5Storage& storage) {
  std::vector<std::int32_t> lengths;
  for (const Tensor& row : rows)
    lengths.insert(lengths.end(), row.shape().begin(), row.shape().end());
  const Tensor shapes(std::move(lengths), {std::ssize(rows), std::ssize(rows.at(0).shape())});
  return add_sequences(name, rows, storage).add_shapes(name, shapes);
}

FuelFile& FuelFile::add_texts(const std::string& name, const std::vector<std::string>& rows,
                              std::size_t width) {
  std::string letters(rows.size() * width, 0);
  for (std::size_t row = 0; row < rows.size(); ++row) rows[row].copy(&letters[row * width], width);
  const Id type = text_type(width);
  write_array(file_, name, {{std::ssize(rows), 1}, type, letters.data()}, type, {});
  return *this;
}

FuelFile& FuelFile::add_records(const std::string& name, std::size_t rows) {
  const Id type(H5Tcreate(H5T_COMPOUND, 1));
  check(H5Tinsert(type, "field", 0, H5T_NATIVE_UINT8));
  write_array(file_, name, {{0}, type, nullptr}, type, {.rows = rows});
  return *this;
}

FuelFile& FuelFile::add_link(const std::string& name, const std::filesystem::path& other) {
  check(H5Lcreate_external(other.c_str(), name.c_str(), file_, name.c_str(), H5P_DEFAULT,
                           H5P_DEFAULT));
  return *this;
}

std::filesystem::path FuelFile::finish(const std::vector<SplitEntry>& entries) {
  if (!entries.empty()) write_splits(file_, entries);
  check(H5Fclose(std::exchange(file_, -1)));
  return path_;
}

std::filesystem::path write_fuel_pets(const std::filesystem::path& path,
                                      const std::vector<Tensor>& images, std::int64_t train,
                                      const Hdf5FileOptions& options) {
  std::vector<std::uint8_t> labels(train);
  for (std::int64_t row = 0; row < train; ++row) labels[row] = row % 2;
  return FuelFile(path, options)
      .add_ragged("image_features", images)
      .add("targets", Tensor(std::move(labels), {train, 1}))
      .finish({{"train", "image_features", 0, train},
               {"train", "targets", 0, train},
               {"test", "image_features", train, std::ssize(images)},
               {.split = "test", .source = "targets", .available = false}});
}

}  // namespace headrace::testing
