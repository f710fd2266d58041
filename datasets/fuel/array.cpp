#include "datasets/fuel/array.h"

#include <algorithm>
#include <limits>

#include "datasets/fuel/attribute.h"
#include "datasets/fuel/bad_file.h"
#include "src/system/files/inflater.h"

namespace headrace::detail::fuel {
namespace {

using Extents = std::array<hsize_t, H5S_MAX_RANK>;

/// With libhdf5's own 1 MiB, a row that spans many chunks would push them out before the next row.
constexpr std::size_t chunk_cache_bytes = 16 << 20;
constexpr std::size_t chunk_cache_slots = 10007;

/// libhdf5 needs memory for each chunk that one read touches.
constexpr std::uint64_t rows_per_read = 2048;

Handle open_array(hid_t file, const std::string& name) {
  const Hdf5 hdf5;
  if (hdf5.check(hdf5->H5Lexists(file, name.c_str(), H5P_DEFAULT)) == 0) {
    fail<BadFile>("the file has no array of that name");
  }
  const Handle access = hdf5.own(hdf5->H5Pcreate(*hdf5->H5P_CLS_DATASET_ACCESS_ID_g));
  hdf5.check(hdf5->H5Pset_chunk_cache(access.get(), chunk_cache_slots, chunk_cache_bytes,
                                      H5D_CHUNK_CACHE_W0_DEFAULT));
  return hdf5.own(hdf5->H5Dopen2(file, name.c_str(), access.get()));
}

Shape shape_of(hid_t array) {
  const Hdf5 hdf5;
  const Handle space = hdf5.own(hdf5->H5Dget_space(array));
  Extents extents{};
  const int rank =
      hdf5.check(hdf5->H5Sget_simple_extent_dims(space.get(), extents.data(), nullptr));
  if (rank == 0) fail<BadFile>("it is a single value, not an array with a row for each example");
  const hsize_t longest = std::ranges::max(extents);
  if (longest > hsize_t{std::numeric_limits<std::int64_t>::max()}) {
    fail<BadFile>("it claims an axis of length {}", longest);
  }
  return {extents.begin(), extents.begin() + rank};
}

/// The paths of all objects in a file.
std::vector<std::string> list_objects(hid_t file) {
  const auto add = [](hid_t, const char* path, const H5L_info_t* link, void* paths) -> herr_t {
    try {
      if (link->type == H5L_TYPE_HARD)
        static_cast<std::vector<std::string>*>(paths)->push_back(path);
      return 0;
    } catch (const std::bad_alloc&) {
      return -1;
    }
  };
  const Hdf5 hdf5;
  std::vector<std::string> paths;
  hdf5.check(hdf5->H5Lvisit(file, H5_INDEX_NAME, H5_ITER_NATIVE, add, &paths));
  return paths;
}

}  // namespace

Array::Array(hid_t file, const std::string& name) : Array(open_array(file, name)) {}

Array::Array(Handle object) : array_(std::move(object)) {
  const Hdf5 hdf5;
  if (hdf5->H5Iget_type(id()) != H5I_DATASET) fail<BadFile>("it is not an array");
  type_ = hdf5.own(hdf5->H5Dget_type(id()));
  element_ = describe_element(type_.get());
  shape_ = shape_of(id());
  row_shape_.assign(shape_.begin() + 1, shape_.end());

  auto bytes = static_cast<double>(element_.stored_bytes);
  for (const std::int64_t length : row_shape_) bytes *= static_cast<double>(std::max(length, 1L));
  if (bytes > largest_example) {
    fail<BadFile>("an example may have up to 1 GiB, and it claims the shape {}",
                  shape_text(row_shape_));
  }
  stored_row_bytes_ = element_.stored_bytes * element_count(row_shape_);
  if (element_.kind == Element::Kind::fixed_text) row_shape_.push_back(element_.stored_bytes);
}

void Array::check_plausible(std::uint64_t count) const {
  const Hdf5 hdf5;
  hsize_t file_bytes = 0;
  hdf5.check(hdf5->H5Fget_filesize(hdf5.own(hdf5->H5Iget_file_id(id())).get(), &file_bytes));
  if (count > file_bytes * greatest_deflation / std::max<std::size_t>(stored_row_bytes_, 1)) {
    fail<BadFile>("it claims {} rows, more than a file of {} bytes can hold", count, file_bytes);
  }
}

void Array::read_as(RowRange range, hid_t type, void* output) const {
  Extents start{range.begin};
  Extents count{range.end - range.begin};
  std::copy(shape_.begin() + 1, shape_.end(), count.begin() + 1);
  const Hdf5 hdf5;
  const Handle from = hdf5.own(hdf5->H5Dget_space(id()));
  hdf5.check(hdf5->H5Sselect_hyperslab(from.get(), H5S_SELECT_SET, start.data(), nullptr,
                                       count.data(), nullptr));
  const Handle to = hdf5.own(hdf5->H5Screate_simple(std::ssize(shape_), count.data(), nullptr));
  hdf5.check(hdf5->H5Dread(id(), type, to.get(), from.get(), H5P_DEFAULT, output));
}

void Array::read(RowRange range, DType dtype, std::byte* output) const {
  // libhdf5 leaves the memory as it is for rows that were never written and have no fill value.
  std::fill_n(output, (range.end - range.begin) * byte_count(dtype, row_shape_), std::byte{0});
  if (stored_row_bytes_ == 0) return;
  const Hdf5 hdf5;
  read_as(range, element_.is_text() ? type_.get() : hdf5.native_type(dtype), output);
}

Tensor Array::read(const Rows& wanted, DType dtype) const {
  if (wanted.end() > rows()) fail<BadFile>("it has {} rows of the {} needed", rows(), wanted.end());
  check_plausible(wanted.size());
  Tensor values = uninitialised_tensor(dtype, with_rows(wanted.size(), row_shape_));
  const std::size_t row_bytes = byte_count(dtype, row_shape_);
  std::vector<std::byte> block(rows_per_read * row_bytes);
  RowRange held;
  for (std::size_t example = 0; example < wanted.size(); ++example) {
    const std::uint64_t row = wanted[example];
    if (row >= held.end) {
      held = {row, std::min(row + rows_per_read, wanted.end())};
      read(held, dtype, block.data());
    }
    std::copy_n(block.data() + (row - held.begin) * row_bytes, row_bytes,
                values.bytes().data() + example * row_bytes);
  }
  return values;
}

std::span<std::uint8_t> Array::read_sequence(std::uint64_t row, Scratch& scratch) const {
  const Hdf5 hdf5;
  const Handle type = hdf5.own(hdf5->H5Tvlen_create(hdf5.native_type(element_.dtype)));
  hvl_t sequence{};
  read_as({row, row + 1}, type.get(), &sequence);
  const std::unique_ptr<void, herr_t (*)(void*)> owner(sequence.p, hdf5->H5free_memory);
  const auto bytes = scratch.allocate<std::uint8_t>(sequence.len * size_of(element_.dtype));
  std::copy_n(static_cast<const std::uint8_t*>(sequence.p), bytes.size(), bytes.data());
  return bytes;
}

// An array lists its scales, and each scale its arrays. Only the first list is kept in the global
// heap, where damage makes libhdf5 loop for ever, so this goes by the second.
std::optional<Array> Array::find_scale(std::string_view name) const {
  const Hdf5 hdf5;
  if (hdf5.check(hdf5->H5Aexists(id(), "DIMENSION_LIST")) == 0) return std::nullopt;
  hobj_ref_t self = 0;
  hdf5.check(hdf5->H5Rcreate(&self, id(), ".", H5R_OBJECT, -1));
  const Handle file = hdf5.own(hdf5->H5Iget_file_id(id()));
  bool has_other_scale = false;
  for (const std::string& path : list_objects(file.get())) {
    Handle object = hdf5.own(hdf5->H5Oopen(file.get(), path.c_str(), H5P_DEFAULT));
    const auto users = Attribute::find(object.get(), "REFERENCE_LIST");
    if (!users || std::ranges::count(users->references("dataset"), self) == 0) continue;
    const auto label = Attribute::find(object.get(), "NAME");
    if (label && label->text() == name) return Array(std::move(object));
    has_other_scale = true;
  }
  if (!has_other_scale) fail<BadFile>("none of the source's dimension scales is in the file");
  return std::nullopt;
}

}  // namespace headrace::detail::fuel
