// LIBSVM's text. A first pass counts and checks, and a second stores each line's indices, values
// and target side by side, and apart from them where each line starts.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "datasets/common/files.h"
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

constexpr std::size_t pair_bytes = sizeof(std::int64_t) + sizeof(float);

struct LibsvmSizes {
  std::size_t rows = 0;
  std::size_t pairs = 0;
};

struct LibsvmStores {
  /// An offset in `rows` for each row, and one for their end.
  RowStore starts;
  RowStore rows;
};

LibsvmStores make_stores(LibsvmSizes sizes, std::size_t limit, const std::string& path) {
  const std::uint64_t starts = (sizes.rows + 1) * sizeof(std::uint64_t);
  const std::uint64_t rows = sizes.rows * sizeof(StoredTarget) + sizes.pairs * pair_bytes;
  // The starts come first, since they save a read for each row. Where even they go to a file, so do
  // the rows, which are no smaller.
  const std::size_t left = limit > starts ? limit - starts : std::min<std::size_t>(limit, 1);
  return {RowStore(starts, 2 * sizeof(std::uint64_t), limit, path),
          RowStore(rows, 2 * rows / sizes.rows, left, path)};
}

class LibsvmRows final : public StoredTable {
 public:
  LibsvmRows(std::size_t size, Schema schema, Account account, ColumnOrigin target,
             TableFacts facts, LibsvmStores stores)
      : StoredTable(size, std::move(schema), std::move(account), std::move(target),
                    std::move(facts), std::move(stores.rows)),
        starts_(std::move(stores.starts)) {}

  Record fetch(std::size_t index, std::size_t source, const Fetch& fetch) const override {
    const auto stored = starts_.read(index * sizeof(std::uint64_t), sizeof(Bounds), fetch);
    if (!stored) return Pending{};
    const auto [begin, end] = bounds_at(*stored);
    const std::uint64_t count = (end - begin - sizeof(StoredTarget)) / pair_bytes;
    const std::array places = {begin, begin + count * sizeof(std::int64_t),
                               end - sizeof(StoredTarget), end};
    const auto bytes = rows().read(places[source], places[source + 1] - places[source], fetch);
    if (!bytes) return Pending{};
    if (source == 2) return target_record(*bytes, target());
    return ArrayRecord{*bytes, {&fetch.scratch().keep(static_cast<std::int64_t>(count)), 1}};
  }

  void prefetch(std::size_t index, std::size_t /*source*/) const override {
    starts_.prefetch(index * sizeof(std::uint64_t));
  }

  std::optional<Extent> extent(std::size_t index) const override {
    if (starts_.memory() == nullptr) return std::nullopt;
    const auto [begin, end] = bounds_at(starts_.memory() + index * sizeof(std::uint64_t));
    return rows().extent(begin, end - begin);
  }

 private:
  /// Where a row starts, and where the next does.
  using Bounds = std::array<std::uint64_t, 2>;

  static Bounds bounds_at(const std::byte* stored) {
    Bounds bounds{};
    std::memcpy(bounds.data(), stored, sizeof bounds);
    return bounds;
  }

  RowStore starts_;
};

class LibsvmFile {
 public:
  LibsvmFile(const std::filesystem::path& path, const OpenOptions& options)
      : path_(path),
        options_(options),
        known_(known_layout(path, options, true)),
        parser_(path, options, std::nullopt, options.table.workers) {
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
        found.sizes.rows, std::move(schema), account_of(found), ColumnOrigin{path_, ""},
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
    std::vector<std::byte> rows;
    std::vector<std::uint64_t> ends;

    void add(std::span<const std::byte> bytes) {
      rows.insert(rows.end(), bytes.begin(), bytes.end());
    }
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

  /// Drops the indices past the training data's, which have no weights, and counts them.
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

  LibsvmStores convert(const LibsvmSizes& sizes, std::int64_t id_count) const {
    LibsvmStores stores = make_stores(sizes, options_.table.memory_limit, path_);
    std::vector<Part> parts(parser_.slots());
    const auto parse = [&](std::size_t slot, const TextBlock& block) {
      Part& part = parts[slot];
      for_each_line(block, [&](LibsvmLine& line, std::size_t number) {
        drop_unknown_indices(line);
        const auto is_new = [&](std::int64_t index) { return index >= id_count; };
        if (std::ranges::any_of(line.indices, is_new)) fail_changed(path_);
        const StoredTarget target = target_ ? target_->read(line.label, number) : 0;
        part.add(std::as_bytes(std::span(line.indices)));
        part.add(std::as_bytes(std::span(line.values)));
        part.add(std::as_bytes(std::span(&target, 1)));
        part.ends.push_back(part.rows.size());
      });
    };
    const std::uint64_t first_start = 0;
    stores.starts.append(std::as_bytes(std::span(&first_start, 1)));
    parser_.run(parse, [&](std::size_t slot) {
      auto& [rows, ends] = parts[slot];
      for (std::uint64_t& end : ends) end += stores.rows.size();
      stores.starts.append(std::as_bytes(std::span(ends)));
      stores.rows.append(rows);
      rows.clear();
      ends.clear();
    });
    stores.starts.expect_whole();
    stores.rows.expect_whole();
    return stores;
  }

  std::string path_;
  const OpenOptions& options_;
  std::optional<TableLayout> known_;
  /// Says which labels are missing.
  TableLayout marks_;
  BlockParser parser_;
  std::optional<TargetReader> target_;
};

Dataset open_libsvm(const std::filesystem::path& path, const OpenOptions& options) {
  return LibsvmFile(path, options).open();
}

/// Whether some of its first lines have pairs, and they outnumber those that are not LIBSVM's.
bool looks_like_libsvm(const std::filesystem::path& path, const OpenOptions& options) {
  std::string start;
  TextFile file(path, options);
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
  if (options.table.separator || !is_text_file(path, options)) return {};
  if (!looks_like_libsvm(path, options)) return {};
  return open_libsvm(path, options);
}

}  // namespace detail

LibsvmDataset::LibsvmDataset(const std::filesystem::path& file, const OpenOptions& options)
    : Dataset(detail::open_located(file, options, detail::open_libsvm)) {}

}  // namespace headrace
