#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "headrace/tensor.h"

namespace headrace::testing {

/// How an array is stored; by default it is contiguous and little-endian.
struct Hdf5Storage {
  /// With the rows as its first axis.
  Shape chunk{};
  bool shuffle = false;
  bool deflate = false;
  bool checksum = false;
  /// Adds a filter that no libhdf5 has.
  bool unknown_filter = false;
  bool compact = false;
  bool big_endian = false;
  /// Stores floats in 16 bits.
  bool half = false;
  /// The rows in all, where more are to follow that are never written.
  std::optional<std::uint64_t> rows{};
};

struct Hdf5FileOptions {
  bool latest_format = false;
  std::size_t user_block = 0;
};

/// A row of the attribute `split`.
struct SplitEntry {
  std::string split;
  std::string source;
  std::int64_t start = 0;
  std::int64_t stop = 0;
  /// The name of an array of row numbers, which stands in for the range.
  std::string indices{};
  bool available = true;
};

/// Writes an HDF5 file in Fuel's layout. It is complete after `finish`.
class FuelFile {
 public:
  explicit FuelFile(std::filesystem::path path, const Hdf5FileOptions& options = {});
  FuelFile(const FuelFile&) = delete;
  FuelFile& operator=(const FuelFile&) = delete;
  ~FuelFile();

  FuelFile& add(const std::string& name, const Tensor& rows, const Hdf5Storage& storage = {});

  /// A variable-length source without shapes.
  FuelFile& add_sequences(const std::string& name, const std::vector<Tensor>& rows,
                          const Hdf5Storage& storage = {});

  /// Attaches `shapes`, a row an example, to such a source.
  FuelFile& add_shapes(const std::string& source, const Tensor& shapes);

  /// A variable-length source with its rows' shapes.
  FuelFile& add_ragged(const std::string& name, const std::vector<Tensor>& rows,
                       const Hdf5Storage& storage = {});

  /// Texts of `width` bytes, as (rows, 1).
  FuelFile& add_texts(const std::string& name, const std::vector<std::string>& rows,
                      std::size_t width);

  /// An array of a compound type.
  FuelFile& add_records(const std::string& name, std::size_t rows);

  /// A link to the array of the same name in another file.
  FuelFile& add_link(const std::string& name, const std::filesystem::path& other);

  /// Closes the file and returns its path. Without entries, it gets no attribute `split`.
  std::filesystem::path finish(const std::vector<SplitEntry>& entries);

 private:
  std::filesystem::path path_;
  std::int64_t file_;
};

/// Writes what Fuel's Dogs vs Cats converter would: `image_features`, and `targets` of 0, 1, 0 and
/// so on for the first `train` images. The rest are the split `test`, which has no targets.
std::filesystem::path write_fuel_pets(const std::filesystem::path& path,
                                      const std::vector<Tensor>& images, std::int64_t train,
                                      const Hdf5FileOptions& options = {});

}  // namespace headrace::testing
