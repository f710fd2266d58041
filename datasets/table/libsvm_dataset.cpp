// LIBSVM's text. A first pass counts and checks, and a second stores a `LibsvmRow` for each line,
// then all the indices, and then all the values.

#include <algorithm>
#include <cmath>
#include <cstring>

#include "datasets/table/libsvm_line.h"
#include "datasets/table/stored_table.h"
#include "datasets/table/table_options.h"
#include "datasets/table/targets.h"
#include "datasets/text/blocks.h"
#include "datasets/text/rows.h"
#include "datasets/text/text_file.h"
#include "headrace/datasets.h"
#include "headrace/tables.h"
#include "src/base/core/access.h"
#include "src/base/text/cells.h"

namespace headrace {
namespace detail {
namespace {

struct LibsvmRow {
  StoredTarget target = 0;
  /// Its pairs, among those of all rows.
  std::int64_t first = 0;
  std::int64_t count = 0;
};

struct LibsvmSizes {
  std::size_t rows = 0;
  std::size_t pairs = 0;

  std::uint64_t index_offset(std::size_t pair) const {
    return rows * sizeof(LibsvmRow) + pair * sizeof(std::int64_t);
  }
  std::uint64_t value_offset(std::size_t pair) const {
    return index_offset(pairs) + pair * sizeof(float);
  }
};

class LibsvmRows final : public StoredTable {
 public:
  LibsvmRows(LibsvmSizes sizes, Schema schema, Account account, ColumnOrigin target,
             TableFacts facts, RowStore rows)
      : StoredTable(sizes.rows, std::move(schema), std::move(account), std::move(target),
                    std::move(facts), std::move(rows)),
        sizes_(sizes) {}

  Record fetch(std::size_t index, std::size_t source, const Fetch& fetch) const override {
    const auto stored = rows().read(index * sizeof(LibsvmRow), sizeof(LibsvmRow), fetch);
    if (!stored) return Pending{};
    if (source == 2) return target_record(*stored, target());
    LibsvmRow row;
    std::memcpy(&row, *stored, sizeof row);
    const auto offset =
        source == 0 ? sizes_.index_offset(row.first) : sizes_.value_offset(row.first);
    const std::span<std::int64_t> shape = fetch.scratch().allocate<std::int64_t>(1);
    shape[0] = row.count;
    const std::size_t bytes = row.count * size_of(schema().sources[source].dtype);
    const auto values = rows().read(offset, bytes, fetch);
    return values ? Record(ArrayRecord{*values, shape}) : Pending{};
  }

 private:
  LibsvmSizes sizes_;
};

class LibsvmFile {
 public:
  LibsvmFile(const std::filesystem::path& path, const OpenOptions& options)
      : path_(path),
        options_(options),
        known_(known_layout(path, options, true)),
        parser_(path, options.encoding, std::nullopt, options.table.workers) {
    marks_ = known_.value_or(TableLayout());
    std::ranges::copy(options.table.missing, std::back_inserter(marks_.missing));
    marks_.usual_missing = options.table.usual_missing.value_or(marks_.usual_missing);
    if (known_ || (options.table.target.empty() && options.table.text_columns.empty())) return;
    fail<UsageError>("{}: LIBSVM's text has no columns to choose from", path_);
  }

  Dataset open() {
    const Survey found = survey();
    if (found.sizes.rows == 0) fail<DataError>("{}: it is empty", path_);
    TableLayout layout = known_.value_or(marks_);
    if (!known_) layout.id_count = found.id_count;
    Schema schema{{{"wide", DType::int64, {varying}, false, layout.id_count},
                   {"wide_weights", DType::float32, {varying}}}};
    if (!found.column.is_empty() && options_.table.task != TableTask::none) {
      target_ = TargetReader(found.column, found.labels,
                             {path_, "", options_, known_ ? &*known_ : nullptr});
      schema.sources.push_back(target_->spec());
      layout.classes = schema.classes = target_->classes();
    }
    return Access::make<Dataset>(std::make_shared<const LibsvmRows>(
        found.sizes, std::move(schema), account_of(found), ColumnOrigin{path_, ""},
        TableFacts{layout}, convert(found.sizes, layout.id_count)));
  }

 private:
  struct Survey {
    LibsvmSizes sizes;
    std::int64_t id_count = 1;
    ColumnSurvey column;
    LabelSurvey labels;
    std::size_t queries = 0;
    /// The pairs whose indices are past the training data's.
    std::size_t unknown_pairs = 0;
    std::string encoding;
  };

  Account account_of(const Survey& found) const {
    Account account{
        .format = "libsvm", .target = target_ ? "label" : "", .encoding = found.encoding};
    if (found.queries > 0) account.passed_over.push_back({"each line's qid"});
    if (found.unknown_pairs > 0) {
      account.passed_over.push_back(
          {fmt::format("{} of {} pairs, whose indices are past the training data's",
                       found.unknown_pairs, found.unknown_pairs + found.sizes.pairs)});
    }
    return account;
  }

  /// What one block gives.
  struct Part {
    std::vector<LibsvmRow> rows;
    std::vector<std::int64_t> indices;
    std::vector<float> values;
  };

  void for_each_line(const TextBlock& block,
                     FunctionRef<void(LibsvmLine&, std::size_t number)> take) const {
    LibsvmLine line;
    std::string_view text = block.text;
    for (std::size_t number = block.first_line; !text.empty(); ++number) {
      const std::string fault = take_libsvm_line(text, line);
      if (!fault.empty()) fail_at_line(path_, number, fault);
      if (line.is_blank()) continue;
      if (marks_.is_missing(line.label, false)) line.label.clear();
      take(line, number);
    }
  }

  /// No weight was trained for them. Returns how many there were.
  std::size_t drop_unknown_indices(LibsvmLine& line) const {
    if (!known_) return 0;
    const std::size_t count = line.indices.size();
    std::size_t kept = 0;
    for (std::size_t pair = 0; pair < line.indices.size(); ++pair) {
      if (line.indices[pair] >= known_->id_count) continue;
      line.indices[kept] = line.indices[pair];
      line.values[kept++] = line.values[pair];
    }
    line.indices.resize(kept);
    line.values.resize(kept);
    return count - kept;
  }

  Survey survey() const {
    std::vector<Survey> parts(parser_.slots());
    const auto parse = [&](std::size_t slot, const TextBlock& block) {
      Survey& part = parts[slot];
      for_each_line(block, [&](LibsvmLine& line, std::size_t number) {
        part.unknown_pairs += drop_unknown_indices(line);
        if (line.has_query) ++part.queries;
        ++part.sizes.rows;
        part.sizes.pairs += line.indices.size();
        for (const auto index : line.indices) part.id_count = std::max(part.id_count, index + 1);
        if (line.label.empty()) return;
        part.column.add(line.label, number);
        part.labels.add(line.label, number);
      });
    };
    Survey whole;
    whole.encoding = parser_.run(parse, [](std::size_t /*slot*/) {});
    for (const Survey& part : parts) {
      whole.queries += part.queries;
      whole.unknown_pairs += part.unknown_pairs;
      whole.sizes.rows += part.sizes.rows;
      whole.sizes.pairs += part.sizes.pairs;
      whole.id_count = std::max(whole.id_count, part.id_count);
      whole.column.merge(part.column);
      whole.labels.merge(part.labels);
    }
    return whole;
  }

  RowStore convert(const LibsvmSizes& sizes, std::int64_t id_count) const {
    RowStore store(sizes.value_offset(sizes.pairs), options_.table, path_);
    std::vector<Part> parts(parser_.slots());
    const auto parse = [&](std::size_t slot, const TextBlock& block) {
      Part& part = parts[slot] = {};
      for_each_line(block, [&](LibsvmLine& line, std::size_t number) {
        drop_unknown_indices(line);
        part.rows.push_back({target_ ? target_->read(line.label, number) : 0,
                             std::ssize(part.indices), std::ssize(line.indices)});
        part.indices.insert(part.indices.end(), line.indices.begin(), line.indices.end());
        part.values.insert(part.values.end(), line.values.begin(), line.values.end());
      });
      const auto is_new = [&](std::int64_t index) { return index >= id_count; };
      if (std::ranges::any_of(part.indices, is_new)) fail_changed(path_);
    };
    LibsvmSizes done;
    parser_.run(parse, [&](std::size_t slot) {
      auto& [rows, indices, values] = parts[slot];
      const LibsvmSizes after{done.rows + rows.size(), done.pairs + indices.size()};
      if (after.rows > sizes.rows || after.pairs > sizes.pairs) fail_changed(path_);
      for (LibsvmRow& row : rows) row.first += done.pairs;
      store.write(done.rows * sizeof(LibsvmRow), std::as_bytes(std::span(rows)));
      store.write(sizes.index_offset(done.pairs), std::as_bytes(std::span(indices)));
      store.write(sizes.value_offset(done.pairs), std::as_bytes(std::span(values)));
      done = after;
    });
    if (done.rows != sizes.rows) fail_changed(path_);
    return store;
  }

  std::string path_;
  const OpenOptions& options_;
  std::optional<TableLayout> known_;
  /// Says which labels are missing.
  TableLayout marks_;
  BlockParser parser_;
  std::optional<TargetReader> target_;
};

/// Whether some of its first lines have pairs, and they outnumber those that are not LIBSVM's.
bool looks_like_libsvm(const std::filesystem::path& path, const std::string& encoding) {
  std::string start;
  TextFile file(path, encoding);
  // A line that goes on is judged by its whole fields.
  if (file.read(start) && file.read(start)) start.resize(start.find_last_of(" \t\r\n") + 1);
  std::string_view text = start;
  std::size_t with_pairs = 0;
  std::size_t others = 0;
  LibsvmLine line;
  for (int lines = 0; lines < 100 && !text.empty(); ++lines) {
    const bool is_faulty = !take_libsvm_line(text, line).empty();
    const bool has_label = line.label.empty() || !std::isnan(read_number(line.label).by_point);
    if (is_faulty || !has_label) {
      ++others;
    } else if (!line.indices.empty()) {
      ++with_pairs;
    }
  }
  return with_pairs > 0 && with_pairs >= others;
}

}  // namespace

std::optional<Dataset> try_open_libsvm(const std::filesystem::path& path,
                                       const OpenOptions& options) {
  if (options.table.separator || !is_text_file(path, options.encoding)) return {};
  if (!looks_like_libsvm(path, options.encoding)) return {};
  return LibsvmFile(path, options).open();
}

}  // namespace detail

LibsvmDataset::LibsvmDataset(const std::filesystem::path& file, const OpenOptions& options)
    : Dataset(detail::LibsvmFile(file, options).open()) {}

}  // namespace headrace
