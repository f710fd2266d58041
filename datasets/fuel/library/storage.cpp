#include "datasets/fuel/library/storage.h"

#include <algorithm>
#include <climits>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "datasets/fuel/bad_file.h"

namespace headrace::detail::fuel {
namespace {

/// With more, searching for each chunk's address would cost more than reading it through libhdf5.
constexpr std::uint64_t most_chunks = 8192;

/// Each example undoes its whole chunk, so larger ones are left to libhdf5 and its cache.
constexpr std::uint64_t largest_shared_chunk = 256 << 10;

struct StoredFilter {
  H5Z_filter_t id = 0;
  std::array<char, 64> name{};
  unsigned first_parameter = 0;
};

std::vector<StoredFilter> filters_of(hid_t creation) {
  const Hdf5 hdf5;
  std::vector<StoredFilter> filters(hdf5.check(hdf5->H5Pget_nfilters(creation)));
  for (unsigned index = 0; index < filters.size(); ++index) {
    StoredFilter& filter = filters[index];
    std::size_t parameters = 1;
    filter.id = hdf5.check(hdf5->H5Pget_filter2(creation, index, nullptr, &parameters,
                                                &filter.first_parameter, filter.name.size() - 1,
                                                filter.name.data(), nullptr));
  }
  return filters;
}

std::string file_name_of(hid_t object) {
  const Hdf5 hdf5;
  std::array<char, PATH_MAX> name{};
  hdf5.check(hdf5->H5Fget_name(object, name.data(), name.size() - 1));
  return name.data();
}

/// Whether addresses are offsets in `file` itself, and they and lengths have the usual 8 bytes.
bool has_plain_addresses(const OpenArray& array, hid_t file) {
  const Hdf5 hdf5;
  const Handle creation = hdf5.own(hdf5->H5Fget_create_plist(file));
  hsize_t user_block = 0;
  std::size_t address_bytes = 0;
  std::size_t length_bytes = 0;
  hdf5.check(hdf5->H5Pget_userblock(creation.get(), &user_block));
  hdf5.check(hdf5->H5Pget_sizes(creation.get(), &address_bytes, &length_bytes));
  return user_block == 0 && address_bytes == 8 && length_bytes == 8 &&
         file_name_of(array.id()) == file_name_of(file);
}

void expect_stored_bytes(const OpenArray& array, std::uint64_t bytes) {
  const std::size_t row_bytes = array.stored_row_bytes();
  if (row_bytes == 0 || (bytes % row_bytes == 0 && bytes / row_bytes == array.rows())) return;
  fail<BadFile>("its shape ({}) disagrees with the {} bytes stored", fmt::join(array.shape(), ", "),
                bytes);
}

std::optional<Layout> contiguous_layout(const OpenArray& array) {
  const Hdf5 hdf5;
  const Chunk all{hdf5->H5Dget_offset(array.id()), hdf5->H5Dget_storage_size(array.id())};
  // It was never written, or is in external storage.
  if (all.offset == HADDR_UNDEF) return std::nullopt;
  expect_stored_bytes(array, all.bytes);
  return Layout{.rows_per_chunk = array.rows(), .only_chunk = all};
}

std::optional<Layout> chunked_layout(const OpenArray& array, hid_t creation) {
  const Hdf5 hdf5;
  std::array<hsize_t, H5S_MAX_RANK> chunk{};
  const int rank = hdf5.check(hdf5->H5Pget_chunk(creation, chunk.size(), chunk.data()));
  const Shape& shape = array.shape();
  if (rank != std::ssize(shape) || chunk[0] == 0) fail<BadFile>("its chunks' shape is damaged");
  if (!std::equal(shape.begin() + 1, shape.end(), chunk.begin() + 1,
                  [](hsize_t whole, hsize_t part) { return part == whole; })) {
    return std::nullopt;
  }
  // The one option there is leaves the last chunk unfiltered without marking it.
  unsigned options = 0;
  hdf5.check(hdf5->H5Pget_chunk_opts(creation, &options));
  if (options != 0 || array.rows() / chunk[0] > most_chunks) return std::nullopt;

  Layout layout{.rows_per_chunk = chunk[0]};
  for (const StoredFilter& filter : filters_of(creation)) {
    // Only a last deflate leaves every step with the size of the chunk itself.
    if (!layout.filters.empty() && layout.filters.back().kind == Filter::Kind::deflate) return {};
    if (filter.id == H5Z_FILTER_DEFLATE) {
      layout.filters.push_back({Filter::Kind::deflate});
    } else if (filter.id == H5Z_FILTER_SHUFFLE) {
      layout.filters.push_back({Filter::Kind::shuffle, filter.first_parameter});
    } else {
      return std::nullopt;
    }
  }
  const bool is_shared = !layout.filters.empty() && chunk[0] > 1;
  if (is_shared && chunk[0] > largest_shared_chunk / array.stored_row_bytes()) return std::nullopt;
  return layout;
}

}  // namespace

void check_storage(const OpenArray& array) {
  const Hdf5 hdf5;
  const Handle creation = hdf5.own(hdf5->H5Dget_create_plist(array.id()));
  for (const StoredFilter& filter : filters_of(creation.get())) {
    if (hdf5->H5Zfilter_avail(filter.id) > 0) continue;
    fail<BadFile>("libhdf5 lacks its filter '{}' (number {}); write it with gzip instead",
                  filter.name.data(), filter.id);
  }
  if (hdf5->H5Pget_layout(creation.get()) == H5D_COMPACT) {
    expect_stored_bytes(array, hdf5->H5Dget_storage_size(array.id()));
  }
}

bool is_stored_elsewhere(const OpenArray& array) {
  const Hdf5 hdf5;
  const Handle creation = hdf5.own(hdf5->H5Dget_create_plist(array.id()));
  return hdf5->H5Pget_layout(creation.get()) == H5D_VIRTUAL ||
         hdf5->H5Pget_external_count(creation.get()) > 0;
}

std::optional<Layout> find_layout(const OpenArray& array, hid_t file) {
  const Hdf5 hdf5;
  if (array.rows() == 0 || array.stored_row_bytes() == 0) return std::nullopt;
  if (array.facts().element.encoding == Element::Encoding::other) return std::nullopt;
  if (!has_plain_addresses(array, file)) return std::nullopt;
  const Handle creation = hdf5.own(hdf5->H5Dget_create_plist(array.id()));
  const H5D_layout_t kind = hdf5.check(hdf5->H5Pget_layout(creation.get()));
  if (kind == H5D_CONTIGUOUS) return contiguous_layout(array);
  if (kind == H5D_CHUNKED) return chunked_layout(array, creation.get());
  return std::nullopt;
}

Chunk find_chunk(const OpenArray& array, std::uint64_t row) {
  const Hdf5 hdf5;
  const std::array<hsize_t, H5S_MAX_RANK> corner{row};
  unsigned skipped = 0;
  haddr_t address = HADDR_UNDEF;
  hsize_t bytes = 0;
  hdf5.check(
      hdf5->H5Dget_chunk_info_by_coord(array.id(), corner.data(), &skipped, &address, &bytes));
  return address == HADDR_UNDEF ? Chunk{} : Chunk{address, bytes, skipped};
}

}  // namespace headrace::detail::fuel
