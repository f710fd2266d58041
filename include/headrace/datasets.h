#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "headrace/batch.h"
#include "headrace/dataset.h"
#include "headrace/disk_cache.h"
#include "headrace/storage.h"

namespace headrace {

/// What the targets are, in a table or in any other data.
enum class TableTask {
  /// Found from the data. Where that has two reasonable readings, opening fails and names both.
  automatic,
  /// Int64 class numbers, from names, whole numbers or one-hot rows.
  classes,
  /// Float32 quantities, from numbers, vectors, or classes that are called by numbers.
  regression,
  /// There are no `targets`. With a `layout`, its target column is not read.
  none,
  /// For a list of images: any number of classes each, as a float32 vector of zeros and ones.
  tags
};

/// How to read a table, a list or LIBSVM's text; `target` and `task` serve other data too. What is
/// left empty is found from the file.
struct TableOptions {
  /// The column to predict, by the header's names or as "c0", "c1" and so on. In other data it
  /// names a NumPy array, a shard's field or a set of annotations.
  std::string target{};
  TableTask task = TableTask::automatic;
  /// Columns that are text, even if their cells look like numbers.
  std::vector<std::string> text_columns{};
  /// What marks a missing cell, besides the usual "", "?", "NA" and the like.
  std::vector<std::string> missing{};
  /// Whether a row names the columns.
  std::optional<bool> has_header{};
  /// The character between cells.
  std::optional<char> separator{};
  /// What starts a fraction: '.' or ','.
  std::optional<char> decimal_mark{};
  /// The `table_layout` of the training data, to get the same sources and classes from this file.
  /// Its columns may be in another order, with others among them, and without the target, in which
  /// case there are no `targets`. It overrides `target`, `text_columns`, and any `task` but `none`.
  std::string layout{};
  /// Parsed rows that take more bytes than this go to a temporary file; 0 means a quarter of the
  /// available memory, and at least 16 MiB.
  std::size_t memory_limit = 0;
  /// Threads that parse; 0 means one for each core that the process may use, up to 16.
  std::size_t workers = 0;
  /// Whether the usual marks, such as "NA", mean a missing cell. If not, only `missing` and an
  /// empty cell do. By default they do, but "NA" is a word in `text_columns`, and in other columns
  /// of text where the file shows that it is one.
  std::optional<bool> usual_missing{};
  /// Whether "01/02/2024" is in February.
  std::optional<bool> day_first{};
  /// Whether quotes enclose cells. If not, they are characters like any other.
  std::optional<bool> has_quotes{};
  /// Whether a last row that looks like totals is left out.
  std::optional<bool> skip_totals{};
  /// With a `layout`, lets a `Vocabulary` take a column of whose words it knows hardly any.
  bool allow_unknown_words = false;
};

/// How to open data. Where it has two reasonable readings, the error names the option for each.
struct OpenOptions {
  /// The part to open where the data has several; empty means `train`, or all of undivided data.
  std::string split{};
  /// For labels given by name: the classes in label order, in place of the sorted names found.
  /// Pass the training data's when opening validation data. Any other class is a `DataError`.
  std::vector<std::string> classes{};
  /// What the data is read through; null means `local_storage()`, or for a URL `remote_storage()`.
  std::shared_ptr<const Storage> storage{};
  /// How to read a table, and the `target` and `task` of any data.
  TableOptions table{};
  /// The format that `open` is to read, such as "table", "masks" or "coco"; empty goes by the
  /// content.
  std::string format{};
  /// The encoding of a table, a list or the names in an archive, as iconv names it; empty goes by
  /// the content.
  std::string encoding{};
  /// For labels that are bare numbers: the number that stands for the first of `classes`.
  std::optional<std::int64_t> first_label{};
  /// Keeps what is read on a local disk, for object stores and slow mounts.
  DiskCacheOptions disk_cache{};
};

/// Opens a file, a folder, a URL or a pattern of shards in any supported format, recognised by its
/// content. `account` says what was understood. Python's `open` and the Python classes of the same
/// names as those below state each format's rules and limits.
Dataset open(const std::filesystem::path& path, const OpenOptions& options = {});

/// Photographs in a folder for each class, in Kaggle's flat `cat.0.jpg` layout, or unlabelled.
/// Classes are numbered in the byte order of their names, and folders such as `train` and `val` are
/// splits.
class ImageFolder : public Dataset {
 public:
  explicit ImageFolder(const std::filesystem::path& folder, const OpenOptions& options = {});
};

/// Kaggle's Dogs vs Cats. `train` has cat 0 and dog 1, in a fixed shuffled order; `test` has no
/// labels and is in numerical order.
class DogsVsCats : public Dataset {
 public:
  explicit DogsVsCats(const std::filesystem::path& folder, const OpenOptions& options = {});
};

struct ImageListOptions {
  /// The column of paths, by the header's names or as "c0", "c1" and so on. Empty finds it.
  std::string path_column{};
  /// The column of labels. Empty takes `TableOptions::target`, or else finds it.
  std::string label_column{};
  /// What relative paths start from; empty finds it, at or just under the list's own folder.
  std::filesystem::path root{};
};

/// A CSV, TSV or JSON Lines file with a row for each image: its path, and perhaps its label and its
/// split. It also takes COCO's JSON file, to give that a `root`.
class ImageList : public Dataset {
 public:
  explicit ImageList(const std::filesystem::path& file, const OpenOptions& options = {},
                     const ImageListOptions& list_options = {});
};

struct ImageFilesOptions {
  /// The folder or the URL that relative paths start from.
  std::filesystem::path root = ".";
  /// Gives the pixels of Pillow's `Image.open(path).convert("RGB")`, which applies no orientation
  /// and accepts damage. Where that cannot be promised, as for 16 bits, the example is a bad one.
  bool as_pillow = false;
};

/// The image files at `paths`, which are their keys. `targets` has a label for each, or is empty.
/// They count the options' `classes`, if it has any.
class ImageFiles : public Dataset {
 public:
  explicit ImageFiles(const std::vector<std::string>& paths, std::vector<std::int64_t> targets = {},
                      const OpenOptions& options = {}, const ImageFilesOptions& files_options = {});
};

/// Tar shards in the WebDataset convention, read in place and in any order. The sources are a
/// sample's images, `.npy` arrays and `.cls` label, and the bytes of `extra_fields`, such as "txt".
/// A sole path may be a pattern, such as "train-{000..127}.tar".
class WebDataset : public Dataset {
 public:
  explicit WebDataset(const std::vector<std::filesystem::path>& shards,
                      const OpenOptions& options = {},
                      const std::vector<std::string>& extra_fields = {});
};

/// NumPy's `.npy` files with a row for each example, read as they are needed. Images of uint8 get
/// their channels first.
class NpyDataset : public Dataset {
 public:
  explicit NpyDataset(const std::filesystem::path& features,
                      const std::filesystem::path& targets = {}, const OpenOptions& options = {});
};

/// MNIST's file format, gzipped or not, read into memory. Pictures get a channel axis.
class IdxDataset : public Dataset {
 public:
  explicit IdxDataset(const std::filesystem::path& features,
                      const std::filesystem::path& targets = {}, const OpenOptions& options = {});
};

/// One of Fuel's HDF5 files, read as it is needed. `options.split` may join several splits, as in
/// "train+valid". `sources` picks and orders the sources; by default they are all that hold
/// numbers, sorted by name. Integer `targets` with one value an example become int64. libhdf5 runs
/// in a child process, so a damaged file cannot crash or hang yours.
class H5PYDataset : public Dataset {
 public:
  explicit H5PYDataset(const std::filesystem::path& file, const OpenOptions& options = {},
                       const std::vector<std::string>& sources = {});
};

struct ArrayDatasetOptions {
  /// The class names in label order, where `targets` are class numbers.
  std::vector<std::string> classes{};
};

/// Arrays in memory, a row an example. They are shared, not copied: leave them unchanged.
class ArrayDataset : public Dataset {
 public:
  explicit ArrayDataset(std::vector<Source> sources, const ArrayDatasetOptions& options = {});
};

}  // namespace headrace
