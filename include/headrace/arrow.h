#pragma once

// Data frames, Arrow's tables and Hugging Face's data sets, through the Arrow C data interface.
// Python's `ArrowDataset` says what becomes of each column.

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "headrace/datasets.h"

// Arrow fixes these layouts, names and guards, so that any library may declare them.
// NOLINTBEGIN(modernize-macro-to-enum)
extern "C" {

#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
  const char* format;
  const char* name;
  const char* metadata;
  std::int64_t flags;
  std::int64_t n_children;
  ArrowSchema** children;
  ArrowSchema* dictionary;
  void (*release)(ArrowSchema*);
  void* private_data;
};

struct ArrowArray {
  std::int64_t length;
  std::int64_t null_count;
  std::int64_t offset;
  std::int64_t n_buffers;
  std::int64_t n_children;
  const void** buffers;
  ArrowArray** children;
  ArrowArray* dictionary;
  void (*release)(ArrowArray*);
  void* private_data;
};

#endif

#ifndef ARROW_C_STREAM_INTERFACE
#define ARROW_C_STREAM_INTERFACE

struct ArrowArrayStream {
  int (*get_schema)(ArrowArrayStream*, ArrowSchema* out);
  int (*get_next)(ArrowArrayStream*, ArrowArray* out);
  const char* (*get_last_error)(ArrowArrayStream*);
  void (*release)(ArrowArrayStream*);
  void* private_data;
};

#endif
}
// NOLINTEND(modernize-macro-to-enum)

namespace headrace {

/// What becomes of the columns of Arrow's or Parquet's data.
struct ArrowOptions {
  /// The columns to read, and their order. A target that the options name is read too. Empty
  /// leaves the choice to the reader.
  std::vector<std::string> columns{};
  /// Whether the columns become a table's `numbers` and `texts`, or each a source of its own. By
  /// default they make a table, unless one holds images, bytes or lists.
  std::optional<bool> as_table{};
  /// What the relative paths of images start from. Empty means the working folder, or for Parquet
  /// the folder that was opened or that the file is in. `open_with_parquet` also takes it for a
  /// list of images and for COCO's JSON file.
  std::filesystem::path root{};
};

/// Says which part of some larger data an `ArrowDataset` is.
struct ArrowPart {
  /// What errors call the data.
  std::string name = "Arrow data";
  /// The rows that are the examples, in order; by default all. No other row is looked at.
  std::optional<std::vector<std::size_t>> rows{};
  /// The larger data's splits, for the account. `OpenOptions::split` says which of them this is.
  std::vector<std::string> splits{};
};

/// Arrow's record batches, or the chunks of one column. Their buffers are shared, not copied: leave
/// them unchanged.
///
/// It takes over what it is given, even if it throws, and leaves those structs marked as released.
/// The arrays are released by whichever thread is the last to let go of the data set.
class ArrowDataset : public Dataset {
 public:
  /// Reads the stream to its end.
  explicit ArrowDataset(ArrowArrayStream* stream, const OpenOptions& options = {},
                        const ArrowOptions& arrow = {}, const ArrowPart& part = {});

  ArrowDataset(ArrowSchema* schema, ArrowArray* array, const OpenOptions& options = {},
               const ArrowOptions& arrow = {}, const ArrowPart& part = {});
};

/// A Parquet file that is to be decoded.
struct ParquetFile {
  /// What errors call the file.
  std::string path{};
  std::shared_ptr<const ByteSource> bytes{};
  /// The columns that are wanted, of which the file may lack some; empty means all.
  std::vector<std::string> columns{};
};

/// Fills `out` with a stream of a file's rows, in batches of some megabytes. Headrace has no such
/// function of its own, and the Python package makes one of pyarrow.
using ParquetDecoder = std::function<void(const ParquetFile& file, ArrowArrayStream* out)>;

/// Opens what `open` does, and Parquet files and folders too. Those are decoded on the calling
/// thread, a batch at a time, and what is used of them is kept for reading in any order: in a
/// temporary file, unless it is a table that fits in memory.
Dataset open_with_parquet(const std::filesystem::path& path, const ParquetDecoder& decoder,
                          const OpenOptions& options = {}, const ArrowOptions& arrow = {});

}  // namespace headrace
