// CIFAR's binary version: rows of one or two label bytes and 3,072 bytes of pixels, with no header.

#include <algorithm>
#include <array>

#include "datasets/common/choose_split.h"
#include "datasets/common/columns.h"
#include "datasets/common/files.h"
#include "datasets/common/passed_over.h"
#include "datasets/text/table_reader.h"
#include "src/base/core/fail.h"
#include "src/system/threads/waiting_tasks.h"

namespace headrace::detail {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t cifar_pixel_bytes = std::size_t{3} * 32 * 32;

/// Which of a row's first bytes is the label, and what it means.
struct CifarLabel {
  std::size_t byte;
  std::size_t classes;
  std::string_view names_file;
  /// For `--target`, where there is a choice.
  std::string_view name{};
};

struct CifarKind {
  std::size_t label_bytes;
  CifarLabel label;
  std::span<const std::string_view> train_files;
  std::string_view test_file;

  std::size_t row_bytes() const { return label_bytes + cifar_pixel_bytes; }
};

constexpr std::array<std::string_view, 5> cifar10_train = {"data_batch_1.bin", "data_batch_2.bin",
                                                           "data_batch_3.bin", "data_batch_4.bin",
                                                           "data_batch_5.bin"};
constexpr std::array<std::string_view, 1> cifar100_train = {"train.bin"};
constexpr CifarKind cifar10{1, {0, 10, "batches.meta.txt"}, cifar10_train, "test_batch.bin"};
constexpr CifarKind cifar100{
    2, {1, 100, "fine_label_names.txt", "fine"}, cifar100_train, "test.bin"};
constexpr CifarLabel cifar100_coarse{0, 20, "coarse_label_names.txt", "coarse"};

/// Whether a file has whole rows, of which the first have possible labels.
bool has_cifar_rows(const fs::path& file, const CifarKind& kind, const OpenOptions& options) {
  if (!is_file(file, options) || describe(file, options)->size % kind.row_bytes() != 0)
    return false;
  const std::string start = first_bytes(file, 64 * kind.row_bytes(), options);
  for (std::size_t row = 0; row < start.size(); row += kind.row_bytes()) {
    const auto byte = [&](std::size_t at) { return static_cast<unsigned char>(start[row + at]); };
    if (byte(kind.label.byte) >= kind.label.classes || byte(0) >= cifar100_coarse.classes) {
      return false;
    }
  }
  return !start.empty();
}

/// Names decide where they can, so that a damaged batch gets its own error. Much else is called
/// "train.bin".
bool is_cifar_batch(const fs::path& file, const CifarKind& kind, const OpenOptions& options) {
  const std::string name = file.filename();
  const bool has_name = name == kind.test_file || std::ranges::count(kind.train_files, name) > 0;
  const fs::path names_file = file.parent_path() / kind.label.names_file;
  if (has_name && (&kind == &cifar10 || is_file(names_file, options)))
    return is_file(file, options);
  return has_cifar_rows(file, kind, options) &&
         (has_extension(name, ".bin") || !is_text_file(file, {.storage = options.storage}));
}

/// The names in a label's file of names; none if that file is absent.
std::vector<std::string> read_class_names(const fs::path& folder, const CifarLabel& label,
                                          const OpenOptions& options) {
  std::vector<std::string> names;
  if (!is_file(folder / label.names_file, options)) return names;
  TableReader table(folder / label.names_file, '\t', {.storage = options.storage});
  for (TableRow row; table.read(row);) names.push_back(row.cells[0]);
  if (names.size() != label.classes) {
    fail<DataError>("{}: expected {} class names, got {}", table.path(), label.classes,
                    names.size());
  }
  return names;
}

class CifarImages final : public Column {
 public:
  CifarImages(const std::vector<fs::path>& files, const CifarKind& kind, const OpenOptions& options)
      : Column({"features", DType::uint8, {3, 32, 32}}), kind_(kind) {
    for (const fs::path& path : files) {
      const BatchFile& batch =
          batches_.emplace_back(BatchFile{path, open_shared(path, options), rows_});
      const std::uint64_t size = batch.file->size();
      if (size == 0 || size % kind.row_bytes() != 0) {
        fail<DataError>("{}: it is cut off or damaged: {} bytes are no whole rows of {}",
                        path.native(), size, kind.row_bytes());
      }
      rows_ += size / kind.row_bytes();
    }
  }

  std::size_t rows() const { return rows_; }

  std::string origin(std::size_t index) const {
    const BatchFile& batch = batch_of(index);
    return fmt::format("row {} of {}", index - batch.first_row, batch.path);
  }

  /// Reads through all the files, as the labels lie between the images.
  std::vector<std::int64_t> read_labels(const CifarLabel& label) const {
    constexpr std::size_t piece_rows = 512;
    std::vector<std::pair<const BatchFile*, std::size_t>> pieces;
    for (const BatchFile& batch : batches_) {
      const std::size_t rows = batch.file->size() / kind_.row_bytes();
      for (std::size_t row = 0; row < rows; row += piece_rows) pieces.emplace_back(&batch, row);
    }
    std::vector<std::int64_t> labels(rows_);
    run_waiting_tasks(pieces.size(), [&](std::size_t index) {
      const auto [batch, first] = pieces[index];
      const std::uint64_t offset = first * kind_.row_bytes();
      const std::string piece =
          read_text(*batch->file, offset,
                    std::min(piece_rows * kind_.row_bytes(), batch->file->size() - offset));
      std::size_t row = batch->first_row + first;
      for (std::size_t at = label.byte; at < piece.size(); at += kind_.row_bytes()) {
        labels[row++] = static_cast<unsigned char>(piece[at]);
      }
    });
    return labels;
  }

  Record fetch(std::size_t index, const Fetch& fetch) const override {
    const std::optional<Bytes> bytes = fetch.read(*extent(index));
    if (!bytes) return Pending{};
    return ArrayRecord{std::as_bytes(*bytes).data(), spec().shape};
  }

  std::optional<Extent> extent(std::size_t index) const override {
    const BatchFile& batch = batch_of(index);
    const std::uint64_t row = (index - batch.first_row) * kind_.row_bytes();
    return Extent{batch.file.get(), row + kind_.label_bytes, cifar_pixel_bytes};
  }

 private:
  struct BatchFile {
    std::string path;
    std::shared_ptr<const ByteSource> file;
    std::size_t first_row;
  };

  const BatchFile& batch_of(std::size_t index) const {
    return *(std::ranges::upper_bound(batches_, index, {}, &BatchFile::first_row) - 1);
  }

  CifarKind kind_;
  std::vector<BatchFile> batches_;
  std::size_t rows_ = 0;
};

/// Asking for CIFAR-100's 20 superclasses by name selects its coarse labels, as the target does.
const CifarLabel& choose_cifar_label(const fs::path& folder, const CifarKind& kind,
                                     const OpenOptions& options) {
  if (&kind == &cifar100 && options.table.target == cifar100_coarse.name) return cifar100_coarse;
  const bool is_coarse = &kind == &cifar100 && !options.classes.empty() &&
                         std::ranges::is_permutation(
                             options.classes, read_class_names(folder, cifar100_coarse, options));
  return is_coarse ? cifar100_coarse : kind.label;
}

Dataset open_cifar(const std::vector<fs::path>& files, const CifarKind& kind,
                   const OpenOptions& options, Account account) {
  const auto images = std::make_shared<CifarImages>(files, kind, options);
  const auto origin = [images](std::size_t index) { return images->origin(index); };
  const fs::path folder = files[0].parent_path();
  const CifarLabel& label = choose_cifar_label(folder, kind, options);
  std::vector<std::string> names = read_class_names(folder, label, options);
  if (names.empty() && options.classes.size() == label.classes) names = options.classes;
  while (names.size() < label.classes) names.push_back(std::to_string(names.size()));
  if (&kind == &cifar100) {
    account.target = label.name;
    const std::string other(&label == &cifar100_coarse ? kind.label.name : cifar100_coarse.name);
    account.passed_over.push_back(
        {fmt::format("the {} labels", other), fmt::format("--target {} reads them", other)});
  }
  return make_dataset(
      {.rows = images->rows(),
       .origin = origin,
       .sources = {images},
       .labels = labels_from_names(images->read_labels(label), names, options.classes, origin),
       .account = std::move(account)});
}

std::optional<Dataset> try_cifar_folder(const fs::path& folder, const CifarKind& kind,
                                        const OpenOptions& options) {
  std::set<std::string_view> splits;
  std::vector<fs::path> train;
  for (const std::string_view name : kind.train_files) {
    if (is_cifar_batch(train.emplace_back(folder / name), kind, options)) splits.insert("train");
  }
  if (is_cifar_batch(folder / kind.test_file, kind, options)) splits.insert("test");
  if (splits.empty()) return std::nullopt;
  const std::string split = choose_usual_split(folder, options, splits);
  Account account = account_of_split("cifar", split, splits);
  std::vector<std::string> used(kind.train_files.begin(), kind.train_files.end());
  for (const std::string_view name :
       {kind.test_file, kind.label.names_file, cifar100_coarse.names_file}) {
    used.emplace_back(name);
  }
  pass_over_rest_of(folder, used, options, account);
  if (split == "train") return open_cifar(train, kind, options, std::move(account));
  return open_cifar({folder / kind.test_file}, kind, options, std::move(account));
}

/// A folder, and those of `names` that it has. Unpacking CIFAR's archive makes one.
std::vector<fs::path> with_unpacked_folders(const fs::path& folder,
                                            std::initializer_list<std::string> names,
                                            const OpenOptions& options) {
  std::vector<fs::path> folders = {folder};
  const auto contents = list_folder(folder, options);
  for (const std::string& name : names) {
    if (std::ranges::binary_search(contents->folders, name)) folders.push_back(folder / name);
  }
  return folders;
}

void refuse_pickled_cifar(const fs::path& folder, const OpenOptions& options) {
  for (const fs::path& within :
       with_unpacked_folders(folder, {"cifar-10-batches-py", "cifar-100-python"}, options)) {
    const auto has = [&](std::string_view name) { return is_file(within / name, options); };
    if (!has("batches.meta") && !(has("meta") && has("train"))) continue;
    fail<DataError>("{}: it is CIFAR's Python version, in pickles; download the binary version",
                    within.native());
  }
}

}  // namespace

std::optional<Dataset> try_open_cifar(const fs::path& path, const OpenOptions& options) {
  if (is_folder(path, options)) {
    for (const fs::path& folder :
         with_unpacked_folders(path, {"cifar-10-batches-bin", "cifar-100-binary"}, options)) {
      for (const CifarKind* kind : {&cifar10, &cifar100}) {
        if (auto dataset = try_cifar_folder(folder, *kind, options)) return dataset;
      }
    }
    refuse_pickled_cifar(path, options);
    return std::nullopt;
  }
  for (const CifarKind* kind : {&cifar10, &cifar100}) {
    if (!is_cifar_batch(path, *kind, options)) continue;
    expect_no_split(path, options);
    return open_cifar({path}, *kind, options, {.format = "cifar"});
  }
  return std::nullopt;
}

}  // namespace headrace::detail
