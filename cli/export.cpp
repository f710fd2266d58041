#include <iostream>
#include <list>

#include <fmt/core.h>

#include "bad_examples.h"
#include "data.h"
#include "interruption.h"
#include "npy_file.h"
#include "progress.h"

namespace headrace::cli {
namespace {

namespace fs = std::filesystem;

/// Writes one source. A ragged or padded one whose rows all turn out to have one shape is written
/// as dense.
class SourceWriter {
 public:
  SourceWriter(const fs::path& folder, const SourceSpec& spec)
      : shapes_path_(folder / (spec.name + ".shapes.npy")),
        values_(folder / (spec.name + ".npy"), spec.dtype, spec.shape.size() + 1),
        row_shape_(spec.shape) {
    if (!spec.has_fixed_shape()) shapes_.emplace(shapes_path_, DType::int64, 2);
  }

  void append(const Tensor& dense) {
    values_.append(dense);
    for (std::int64_t row = 0; row < dense.shape()[0]; ++row) {
      add_row({dense.shape().begin() + 1, dense.shape().end()});
    }
    elements_ += std::ssize(dense);
  }

  void append(const RaggedTensor& ragged) {
    values_.append(ragged.values());
    for (std::size_t row = 0; row < ragged.rows(); ++row) add_row(ragged[row].shape());
    elements_ += ragged.values().shape()[0];
  }

  void close() {
    if (varies_) {
      values_.close({elements_});
      shapes_->close({rows_, std::ssize(row_shape_)});
      return;
    }
    Shape shape = {rows_};
    for (const std::int64_t length : row_shape_) shape.push_back(length == varying ? 0 : length);
    values_.close(shape);
  }

  void commit() {
    values_.commit();
    if (varies_) return shapes_->commit();
    fs::remove(shapes_path_);  // One from an earlier export would describe other values.
  }

 private:
  void add_row(const Shape& shape) {
    if (rows_++ == 0) row_shape_ = shape;
    if (!shapes_) return;
    varies_ |= shape != row_shape_;
    shapes_->append(Tensor(shape, {std::ssize(shape)}));
  }

  fs::path shapes_path_;
  NpyFile values_;
  std::optional<NpyFile> shapes_;
  Shape row_shape_;
  bool varies_ = false;
  std::int64_t rows_ = 0;
  std::int64_t elements_ = 0;
};

class BatchWriter {
 public:
  BatchWriter(const fs::path& folder, const Schema& schema) : keys_(folder / "keys.txt") {
    for (const SourceSpec& spec : schema.sources) {
      if (spec.name.find('/') != std::string::npos) {
        throw DataError(fmt::format("the source '{}' cannot name a file", spec.name));
      }
      if (spec.dtype == DType::bfloat16) {
        throw UsageError(fmt::format(
            "export: '{}' is bfloat16, which .npy files lack; add cast(float32) to the pipeline, "
            "which keeps every value",
            spec.name));
      }
      sources_.emplace_back(folder, spec);
    }
  }

  void append(const Batch& batch) {
    auto writer = sources_.begin();
    for (const Source& source : batch.sources()) {
      std::visit([&](const auto& data) { writer++->append(data); }, source.data);
    }
    for (const std::string& key : batch.keys()) keys_.write(one_line(key));
  }

  void commit() {
    keys_.close();
    for (SourceWriter& source : sources_) source.close();
    keys_.commit();
    for (SourceWriter& source : sources_) source.commit();
  }

 private:
  static std::string one_line(std::string_view key) {
    std::string line;
    for (const char letter : key) {
      line += letter == '\n' ? "\\n" : letter == '\r' ? "\\r" : std::string(1, letter);
    }
    return line + '\n';
  }

  OutputFile keys_;
  std::list<SourceWriter> sources_;
};

void go_to_batch(Loader& loader, std::size_t batch, std::size_t epochs) {
  if (loader.stream().is_sequential()) {
    throw UsageError("--start-batch: the pipeline makes the stream sequential, so it cannot seek");
  }
  const std::size_t per_epoch = loader.stream().batches_per_epoch();
  if (batch / per_epoch >= epochs) {
    throw UsageError(
        fmt::format("--start-batch: there is no batch {} among the {}", batch, per_epoch * epochs));
  }
  loader.set_epoch(batch / per_epoch, batch % per_epoch);
}

}  // namespace

void run_export(const ExportFlags& flags) {
  const DataFlags& data = flags.data;
  const bool shuffle = flags.shuffle || data.block_shuffle || data.balance_classes;
  const DataStream stream =
      open_stream(data, shuffle ? shuffled_scheme(data) : SequentialScheme{data.batch_size});
  BadExamples bad;
  Loader loader(stream, bad.watch(data.loader));
  if (flags.start_batch > 0) go_to_batch(loader, flags.start_batch, data.epochs);
  make_folder(flags.out);
  const Interruption interruption;  // Outlives the writer, which removes its partial files.
  BatchWriter writer(flags.out, stream.schema());
  std::size_t examples = 0;
  {
    ProgressBar bar("export", stream.is_sequential()
                                  ? 0
                                  : stream.batches_per_epoch() * data.epochs - flags.start_batch);
    for (std::size_t batches = 0; loader.next_epoch() < data.epochs;) {
      for (const Batch& batch : loader) {
        if (interruption.requested()) return;
        writer.append(batch);
        examples += batch.size();
        bar.show(++batches);
      }
    }
  }
  writer.commit();
  bad.summarise(data.stream.on_error);
  std::cout << fmt::format("wrote {} examples to {}\n", examples, flags.out);
}

}  // namespace headrace::cli
