#include "datasets/parquet/parquet_input.h"

#include <algorithm>
#include <exception>
#include <map>
#include <mutex>

#include "datasets/arrow/scalars.h"
#include "datasets/common/files.h"
#include "datasets/table/targets.h"
#include "src/base/core/fail.h"
#include "src/base/text/cells.h"

namespace headrace::detail {
namespace {

using Type = ArrowField::Type;

/// Keeps the first error of a file, which a decoder could only pass on as text.
class WatchedFile final : public ByteSource {
 public:
  explicit WatchedFile(std::shared_ptr<const ByteSource> file) : file_(std::move(file)) {}

  std::uint64_t size() const override { return file_->size(); }
  std::string version() const override { return file_->version(); }

  void read(std::uint64_t offset, std::span<std::byte> buffer) const override {
    try {
      file_->read(offset, buffer);
    } catch (...) {
      const std::lock_guard lock(mutex_);
      if (!error_) error_ = std::current_exception();
      throw;
    }
  }

  void throw_its_error() const {
    const std::lock_guard lock(mutex_);
    if (error_) std::rethrow_exception(error_);
  }

 private:
  std::shared_ptr<const ByteSource> file_;
  mutable std::mutex mutex_;
  mutable std::exception_ptr error_;
};

/// Writers choose a type for each file, so a column may have integers in one, floats in another,
/// and nothing but nulls in a third.
bool may_be_joined(const ArrowField& first_stored, const ArrowField& later_stored) {
  const ArrowField& first = first_stored.values();
  const ArrowField& later = later_stored.values();
  if (later.type == Type::null) return true;
  if (first.type == Type::null) return holds_quantities(later) || later.type == Type::text;
  if (first.type != later.type || first.class_names != later.class_names) return false;
  return first.tensor_shape == later.tensor_shape &&
         std::ranges::equal(first.children, later.children, may_be_joined);
}

class ParquetInput final : public ArrowInput {
 public:
  ParquetInput(std::string name, std::vector<std::filesystem::path> files,
               const ParquetDecoder& decoder, const OpenOptions& options)
      : ArrowInput(std::move(name)),
        files_(std::move(files)),
        decoder_(decoder),
        storage_(storage_of(options)) {
    for (const std::filesystem::path& path : files_) {
      decode(path, {}, [&](std::unique_ptr<ArrowBatch> batch) {
        sample_ = std::move(batch);
        return false;
      });
      if (sample_ != nullptr) return;
    }
    fail<DataError>("{}: it has no rows", this->name());
  }

  const ArrowBatch& sample() const override { return *sample_; }

  void for_each_batch(ColumnNumbers columns,
                      FunctionRef<void(const ArrowBatch&)> take) const override {
    std::vector<std::string> names;
    for (const std::size_t column : columns) names.push_back(field(column).name);
    for (const std::filesystem::path& path : files_) {
      decode(path, names, [&](const std::unique_ptr<ArrowBatch>& batch) {
        batch->columns = in_sample_order(*batch, columns, path.native());
        take(*batch);
        return true;
      });
    }
  }

 private:
  /// Goes on for as long as `take` returns true.
  void decode(const std::filesystem::path& path, const std::vector<std::string>& columns,
              FunctionRef<bool(std::unique_ptr<ArrowBatch>)> take) const {
    const auto file = std::make_shared<const WatchedFile>(storage_->open(path));
    const std::pair version(file->size(), file->version());
    if (versions_.emplace(path, version).first->second != version) fail_changed(path.native());
    try {
      ArrowArrayStream given{};
      decoder_({path, file, columns}, &given);
      ArrowStream stream(ArrowOwner<ArrowArrayStream>(&given), path);
      while (std::unique_ptr<ArrowBatch> batch = stream.next()) {
        if (!take(std::move(batch))) return;
      }
    } catch (const std::exception&) {
      file->throw_its_error();
      throw;
    }
  }

  std::vector<ArrowCell> in_sample_order(const ArrowBatch& batch, ColumnNumbers columns,
                                         std::string_view path) const {
    std::map<std::string_view, ArrowCell> by_name;
    for (const ArrowCell& first : batch.columns) by_name.emplace(first.field->name, first);
    std::vector<ArrowCell> ordered(sample_->columns.size());
    for (const std::size_t column : columns) {
      const ArrowField& wanted = field(column);
      const auto found = by_name.find(wanted.name);
      if (found == by_name.end()) {
        fail<DataError>("{}: it lacks the column {}, which the first file has", path,
                        quoted_cell(wanted.name));
      }
      const ArrowField& given = *found->second.field;
      if (!may_be_joined(wanted, given)) {
        fail<DataError>("{}: the column {} differs from the first file's in its {}", path,
                        quoted_cell(wanted.name),
                        type_text(given) == type_text(wanted)
                            ? "classes or its shape"
                            : fmt::format("type: {}, not {}", type_text(given), type_text(wanted)));
      }
      ordered[column] = found->second;
    }
    return ordered;
  }

  std::vector<std::filesystem::path> files_;
  const ParquetDecoder& decoder_;
  std::shared_ptr<const Storage> storage_;
  std::unique_ptr<ArrowBatch> sample_;
  /// Each file's size and version, as the first pass found them.
  mutable std::map<std::filesystem::path, std::pair<std::uint64_t, std::string>> versions_;
};

}  // namespace

std::unique_ptr<const ArrowInput> parquet_input(std::string name,
                                                std::vector<std::filesystem::path> files,
                                                const ParquetDecoder& decoder,
                                                const OpenOptions& options) {
  return std::make_unique<const ParquetInput>(std::move(name), std::move(files), decoder, options);
}

}  // namespace headrace::detail
