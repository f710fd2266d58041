#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "datasets/pack/encoding.h"
#include "headrace/datasets.h"
#include "headrace/schema.h"
#include "headrace/storage.h"
#include "src/stream/table/layout.h"

namespace headrace::detail {

/// Where a record is. Its head is always read, and of its body only the tiles that are needed.
struct RecordPlace {
  std::uint64_t offset = 0;
  std::uint32_t head_bytes = 0;
  std::uint32_t body_bytes = 0;
  /// Kept here, so that no other record can pass for this one, not even another pack's.
  std::uint64_t head_checksum = 0;

  std::uint64_t end() const { return offset + head_bytes + body_bytes; }
};

/// The front of a pack: all but the records. Its size is known before they are written.
struct Catalog {
  /// A source has records, or, if it is as small as a label, its values right here.
  struct Column {
    bool is_inline = false;
    std::size_t example_bytes = 0;
    std::vector<std::uint8_t> values{};
    std::vector<RecordPlace> places{};
  };

  Schema schema;
  /// The examples' keys, end to end.
  std::string keys{};
  std::vector<std::uint64_t> key_ends{};
  std::vector<Column> columns{};
  std::optional<TableFacts> table{};

  std::size_t size() const { return key_ends.size(); }
  std::string key(std::size_t index) const;

  /// The file's first bytes, header included.
  std::vector<std::uint8_t> serialise() const;

  /// Throws `PackDamage`, or `DataError` for a later version.
  static Catalog read(const ByteSource& file, const std::string& name);
};

/// Whether a source is kept inline, unless one of its values is bad.
bool is_as_small_as_a_label(const SourceSpec& spec);

/// Whether a file starts as packs do. Throws `IoError` if it cannot be read.
bool is_pack(const std::filesystem::path& path, const OpenOptions& options = {});

}  // namespace headrace::detail
