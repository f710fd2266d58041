#include "datasets/fuel/library/open_array.h"

#include <algorithm>
#include <limits>
#include <memory>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "datasets/fuel/library/attribute.h"
#include "datasets/fuel/library/time_limit.h"
#include "datasets/fuel/library/types.h"

namespace headrace::detail::fuel {
namespace {

using Extents = std::array<hsize_t, H5S_MAX_RANK>;

/// With libhdf5's own 1 MiB, a row that spans many chunks would push them out before the next row.
constexpr std::size_t chunk_cache_bytes = 16 << 20;
constexpr std::size_t chunk_cache_slots = 10007;

Handle open_object(hid_t file, const ArrayPath& path) {
  const Hdf5 hdf5;
  if (const hobj_ref_t reference = path.reference; reference != 0) {
    return hdf5.own(hdf5->H5Rdereference2(file, H5P_DEFAULT, H5R_OBJECT, &reference));
  }
  const std::string& name = path.source;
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

std::uint64_t rows_per_chunk_of(hid_t array) {
  const Hdf5 hdf5;
  const Handle creation = hdf5.own(hdf5->H5Dget_create_plist(array));
  if (hdf5->H5Pget_layout(creation.get()) != H5D_CHUNKED) return 1;
  Extents chunk{};
  hdf5.check(hdf5->H5Pget_chunk(creation.get(), chunk.size(), chunk.data()));
  return chunk[0];
}

// An array lists its scales, and each scale its arrays. Only the first list is kept in the global
// heap, where damage makes libhdf5 loop for ever, so this goes by the second.
std::optional<Handle> find_scale(hid_t array, std::string_view name) {
  const Hdf5 hdf5;
  if (hdf5.check(hdf5->H5Aexists(array, "DIMENSION_LIST")) == 0) return std::nullopt;
  hobj_ref_t self = 0;
  hdf5.check(hdf5->H5Rcreate(&self, array, ".", H5R_OBJECT, -1));
  const Handle file = hdf5.own(hdf5->H5Iget_file_id(array));
  bool has_other_scale = false;
  for (const std::string& path : list_objects(file.get())) {
    limit_time();
    Handle object = hdf5.own(hdf5->H5Oopen(file.get(), path.c_str(), H5P_DEFAULT));
    const auto users = Attribute::find(object.get(), "REFERENCE_LIST");
    if (!users || std::ranges::count(users->references("dataset"), self) == 0) continue;
    const auto label = Attribute::find(object.get(), "NAME");
    if (label && label->text() == name) return object;
    has_other_scale = true;
  }
  if (!has_other_scale) fail<BadFile>("none of the source's dimension scales is in the file");
  return std::nullopt;
}

}  // namespace

std::optional<OpenArray> OpenArray::find(hid_t file, const ArrayPath& path) {
  Handle object = open_object(file, path);
  if (!path.is_shapes) return OpenArray(std::move(object));
  std::optional<Handle> scale = find_scale(object.get(), "shapes");
  if (!scale) return std::nullopt;
  return OpenArray(std::move(*scale));
}

OpenArray::OpenArray(Handle object) : array_(std::move(object)) {
  const Hdf5 hdf5;
  if (hdf5->H5Iget_type(id()) != H5I_DATASET) fail<BadFile>("it is not an array");
  type_ = hdf5.own(hdf5->H5Dget_type(id()));
  facts_.element = describe_element(type_.get());
  shape_ = shape_of(id());
  rows_per_chunk_ = rows_per_chunk_of(id());
  hsize_t file_bytes = 0;
  hdf5.check(hdf5->H5Fget_filesize(hdf5.own(hdf5->H5Iget_file_id(id())).get(), &file_bytes));
  facts_.file_bytes = file_bytes;

  const auto row_shape = std::span(shape_).subspan(shape_.empty() ? 0 : 1);
  facts_.stored_row_bytes = facts_.element.stored_bytes;
  auto bytes = static_cast<double>(facts_.element.stored_bytes);
  for (const std::int64_t length : row_shape) {
    bytes *= static_cast<double>(std::max(length, 1L));
    facts_.stored_row_bytes *= length;
  }
  if (bytes > largest_example) {
    fail<BadFile>("an example may have up to 1 GiB, and it claims the shape ({})",
                  fmt::join(row_shape, ", "));
  }
}

void OpenArray::read_as(RowRange range, hid_t type, void* output) const {
  limit_time((range.end - range.begin + std::min(rows_per_chunk_, rows())) * stored_row_bytes());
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

std::string OpenArray::read(RowRange range, DType dtype) const {
  const Hdf5 hdf5;
  const Element& element = facts_.element;
  const hid_t type = element.is_text() ? type_.get() : hdf5.native_type(dtype);
  const std::size_t count = (range.end - range.begin) * stored_row_bytes() / element.stored_bytes;
  // libhdf5 leaves these zeros for rows that were never written and have no fill value.
  std::string bytes(count * hdf5->H5Tget_size(type), '\0');
  read_as(range, type, bytes.data());
  return bytes;
}

std::string OpenArray::read_sequence(std::uint64_t row) const {
  const Hdf5 hdf5;
  const hid_t number = hdf5.native_type(facts_.element.dtype);
  const Handle type = hdf5.own(hdf5->H5Tvlen_create(number));
  hvl_t sequence{};
  read_as({row, row + 1}, type.get(), &sequence);
  const std::unique_ptr<void, herr_t (*)(void*)> owner(sequence.p, hdf5->H5free_memory);
  const std::size_t size = sequence.len * hdf5->H5Tget_size(number);
  if (size > largest_example) {
    fail<BadFile>("an example may have up to 1 GiB, and it claims {} bytes", size);
  }
  return size == 0 ? "" : std::string(static_cast<const char*>(sequence.p), size);
}

}  // namespace headrace::detail::fuel
