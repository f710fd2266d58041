#include <iostream>
#include <list>

#include <fmt/format.h>

#include "bad_examples.h"
#include "data.h"
#include "export_folder.h"
#include "headrace/output_folder.h"
#include "headrace/printable.h"
#include "interruption.h"
#include "npy_file.h"
#include "outputs.h"
#include "progress.h"

namespace headrace::cli {
namespace {

namespace fs = std::filesystem;

/// Writes one source. A ragged or padded one whose rows all turn out to have one shape is written
/// as dense.
class SourceWriter {
 public:
  SourceWriter(const fs::path& folder, const SourceSpec& spec)
      : shapes_path_(folder / shapes_file(spec)),
        values_(folder / values_file(spec), spec.dtype, spec.shape.size() + 1),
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

  void finish() {
    if (varies_) {
      values_.finish({elements_});
      shapes_->finish({rows_, std::ssize(row_shape_)});
      return;
    }
    Shape shape = {rows_};
    for (const std::int64_t length : row_shape_) shape.push_back(length == varying ? 0 : length);
    values_.finish(shape);
  }

  void remove_earlier() {
    values_.file().remove_earlier();
    if (varies_) return shapes_->file().remove_earlier();
    fs::remove(shapes_path_);  // It would describe other values.
  }

  void commit() {
    if (const std::string& name = values_.file().name(); fs::is_regular_file(name)) {
      throw DataError(fmt::format(
          "{}: this file system takes it for another source's file; use rename in --pipeline",
          name));
    }
    values_.file().commit();
    if (varies_) shapes_->file().commit();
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
  BatchWriter(const fs::path& folder, const Schema& schema)
      : keys_(folder / keys_file, AtomicFile::Streams::written_directly) {
    for (const SourceSpec& spec : schema.sources) sources_.emplace_back(folder, spec);
  }

  void append(const Batch& batch) {
    auto writer = sources_.begin();
    for (const Source& source : batch.sources()) {
      std::visit([&](const auto& data) { writer++->append(data); }, source.data);
    }
    for (const std::string& key : batch.keys()) keys_.append(one_line(key));
  }

  /// Even a kill never leaves two exports mixed, and the keys are there only beside a whole one.
  void commit() {
    keys_.finish();
    for (SourceWriter& source : sources_) source.finish();
    keys_.remove_earlier();
    for (SourceWriter& source : sources_) source.remove_earlier();
    for (SourceWriter& source : sources_) source.commit();
    keys_.commit();
  }

 private:
  /// Backslashes are doubled, so that different keys give different lines.
  static std::string one_line(std::string_view key) {
    std::string line;
    for (const char letter : key) {
      if (letter == '\\' || letter == '\n' || letter == '\r') line += '\\';
      line += letter == '\n' ? 'n' : letter == '\r' ? 'r' : letter;
    }
    return printable_text(line) + '\n';
  }

  AtomicFile keys_;
  std::list<SourceWriter> sources_;
};

void protect_exported_data(const ExportFlags& flags, const Schema& schema) {
  const fs::path folder = flags.out;
  // Arrays in a folder of the data's own are its sources, and those further down are not.
  std::error_code absent;
  const bool is_the_data = equivalent(folder, flags.data.path, absent);
  const auto signature = is_the_data ? std::nullopt : std::optional<std::string_view>("");
  std::vector<Output> outputs = {{folder / keys_file, ""}};
  for (const SourceSpec& source : schema.sources) {
    outputs.push_back({folder / values_file(source), signature});
    outputs.push_back({folder / shapes_file(source), signature});
  }
  protect_inputs({flags.data.path}, outputs);
}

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
  const bool shuffle =
      flags.shuffle || data.block_shuffle || data.balance_classes || data.repeats > 1;
  const DataStream stream =
      open_stream(data, shuffle ? shuffled_scheme(data) : SequentialScheme{data.batch_size});
  BadExamples bad;
  Loader loader(stream, bad.watch(data.loader));
  if (flags.start_batch > 0) go_to_batch(loader, flags.start_batch, data.epochs);
  check_exportable(stream.schema());
  protect_exported_data(flags, stream.schema());
  const OutputFolder folder(flags.out);
  check_export_folder(folder.path(), stream.schema());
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
  std::cout << fmt::format("wrote {} examples to {}\n", examples, printable_text(flags.out));
}

}  // namespace headrace::cli
