#include "datasets/pack/catalog.h"

#include <algorithm>
#include <array>

#include "datasets/common/files.h"
#include "datasets/pack/kinds_section.h"
#include "datasets/pack/table_section.h"
#include "src/base/core/elements.h"
#include "src/base/core/named.h"

namespace headrace::detail {
namespace {

/// As PNG's, it shows up a transfer that changed line ends or dropped the high bit.
constexpr std::array<std::uint8_t, 8> magic = {0x89, 'H', 'R', 'P', '\r', '\n', 0x1A, '\n'};
/// A pack has the earliest version that can hold it.
constexpr std::uint32_t plain_version = 1;
constexpr std::uint32_t table_version = 2;
constexpr std::uint32_t kinds_version = 3;
constexpr std::size_t header_bytes = 28;
constexpr std::size_t place_bytes = 24;
/// A source no larger than this, such as a label, is kept in the catalogue and costs no read.
constexpr std::size_t largest_inline = 16;

void write_schema(const Catalog& catalog, ByteWriter& out) {
  out.put<std::uint32_t>(catalog.schema.classes.size());
  for (const std::string& name : catalog.schema.classes) out.put_text(name);
  out.put<std::uint32_t>(catalog.columns.size());
  for (std::size_t source = 0; source < catalog.columns.size(); ++source) {
    const SourceSpec& spec = catalog.schema.sources[source];
    out.put_text(spec.name);
    out.put_text(to_string(spec.dtype));
    out.put<std::uint32_t>(spec.shape.size());
    for (const std::int64_t length : spec.shape) out.put<std::int64_t>(length);
    out.put<std::uint8_t>(catalog.columns[source].is_inline ? 1 : 0);
  }
}

SourceSpec read_spec(ByteReader& in) {
  SourceSpec spec{.name = in.get_text()};
  const auto dtype = std::ranges::find(dtype_names, in.get_text());
  expect(dtype != dtype_names.end(), "a source has an unknown type");
  spec.dtype = static_cast<DType>(dtype - dtype_names.begin());
  double elements = 1;
  for (auto axes = in.get<std::uint32_t>(); axes > 0; --axes) {
    spec.shape.push_back(in.get<std::int64_t>());
    elements *= static_cast<double>(std::max<std::int64_t>(spec.shape.back(), 1));
    expect(spec.shape.back() >= varying && elements <= 0x1p32, "a source has an impossible shape");
  }
  return spec;
}

void read_schema(ByteReader& in, Catalog& catalog) {
  Schema& schema = catalog.schema;
  for (auto count = in.get<std::uint32_t>(); count > 0; --count)
    schema.classes.push_back(in.get_text());
  for (auto count = in.get<std::uint32_t>(); count > 0; --count) {
    const SourceSpec spec = read_spec(in);
    const bool is_inline = in.get<std::uint8_t>() != 0;
    expect(!schema.contains(spec.name) && !(is_inline && spec.is_ragged()),
           "a source is misdescribed");
    schema.sources.push_back(spec);
    catalog.columns.push_back({is_inline, is_inline ? byte_count(spec.dtype, spec.shape) : 0});
  }
  expect(!schema.sources.empty(), "it has no sources");
}

void read_tables(ByteReader& in, Catalog& catalog) {
  const auto size = in.get<std::uint64_t>();
  ByteReader key_sizes(in.get_bytes(size, sizeof(std::uint32_t)));
  catalog.key_ends.resize(size);
  std::uint64_t end = 0;
  for (std::uint64_t& key_end : catalog.key_ends) key_end = end += key_sizes.get<std::uint32_t>();
  const Bytes keys = in.get_bytes(end);
  catalog.keys.assign(keys.begin(), keys.end());

  for (Catalog::Column& column : catalog.columns) {
    const Bytes table = in.get_bytes(size, column.is_inline ? column.example_bytes : place_bytes);
    if (column.is_inline) {
      column.values.assign(table.begin(), table.end());
      continue;
    }
    ByteReader places(table);
    column.places.resize(size);
    for (RecordPlace& place : column.places) {
      place = {places.get<std::uint64_t>(), places.get<std::uint32_t>(),
               places.get<std::uint32_t>(), places.get<std::uint64_t>()};
      expect(place.offset >> 62 == 0, "a record has an impossible place");
    }
  }
}

std::vector<std::uint8_t> read_bytes(const ByteSource& file, std::uint64_t offset,
                                     std::uint64_t size) {
  expect(size <= file.size() - offset,
         "it is cut off, or its header is wrong, so no example can be found");
  std::vector<std::uint8_t> bytes(size);
  file.read(offset, std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

}  // namespace

std::string Catalog::key(std::size_t index) const {
  const std::uint64_t start = index == 0 ? 0 : key_ends[index - 1];
  return keys.substr(start, key_ends[index] - start);
}

std::vector<std::uint8_t> Catalog::serialise() const {
  ByteWriter body;
  write_schema(*this, body);
  body.put<std::uint64_t>(size());
  for (std::size_t i = 0; i < size(); ++i)
    body.put<std::uint32_t>(key_ends[i] - (i == 0 ? 0 : key_ends[i - 1]));
  body.put_bytes({reinterpret_cast<const std::uint8_t*>(keys.data()), keys.size()});
  for (const Column& column : columns) {
    body.put_bytes(column.values);
    for (const RecordPlace& place : column.places) {
      body.put<std::uint64_t>(place.offset);
      body.put<std::uint32_t>(place.head_bytes);
      body.put<std::uint32_t>(place.body_bytes);
      body.put<std::uint64_t>(place.head_checksum);
    }
  }
  std::uint32_t version = needs_table_section(*this) ? table_version : plain_version;
  if (needs_kinds_section(schema)) version = kinds_version;
  if (version >= table_version) write_table_section(*this, body);
  if (version >= kinds_version) write_kinds_section(schema, body);
  ByteWriter front;
  front.put_bytes(magic);
  front.put<std::uint32_t>(version);
  front.put<std::uint64_t>(body.bytes().size());
  front.put<std::uint64_t>(checksum(body.bytes()));
  front.put_bytes(body.bytes());
  return {front.bytes().begin(), front.bytes().end()};
}

Catalog Catalog::read(const ByteSource& file, const std::string& name) {
  const std::vector<std::uint8_t> header = read_bytes(file, 0, header_bytes);
  ByteReader fields(Bytes(header).subspan(magic.size()));
  const auto version = fields.get<std::uint32_t>();
  if (version < plain_version || version > kinds_version) {
    fail<DataError>("{}: the pack has format version {}, and this release reads up to {}", name,
                    version, kinds_version);
  }
  const std::vector<std::uint8_t> body =
      read_bytes(file, header_bytes, fields.get<std::uint64_t>());
  expect(checksum(body) == fields.get<std::uint64_t>(), "its catalogue's checksum is wrong");
  ByteReader in(body);
  Catalog catalog;
  read_schema(in, catalog);
  read_tables(in, catalog);
  try {
    if (version >= table_version) read_table_section(in, catalog);
  } catch (const DataError& error) {
    fail<DataError>("{}: {}", name, error.what());
  }
  if (version >= kinds_version) read_kinds_section(in, catalog.schema);
  // No checksum covers the version, but a wrong one leaves too few bytes or too many.
  expect(in.rest().empty(), "its catalogue does not suit its version");
  return catalog;
}

bool is_as_small_as_a_label(const SourceSpec& spec) {
  return spec.shape.size() < 2 && !spec.is_ragged() &&
         byte_count(spec.dtype, spec.shape) <= largest_inline;
}

bool is_pack(const std::filesystem::path& path, const OpenOptions& options) {
  return first_bytes(path, magic.size(), options) == std::string(magic.begin(), magic.end());
}

}  // namespace headrace::detail
