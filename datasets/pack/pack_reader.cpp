#include <algorithm>
#include <cstring>
#include <limits>

#include "datasets/common/choose_split.h"
#include "datasets/common/files.h"
#include "datasets/pack/record_reader.h"
#include "datasets/pack/renumbering.h"
#include "src/base/core/access.h"
#include "src/base/core/elements.h"
#include "src/base/core/fail.h"
#include "src/base/core/faults.h"
#include "src/system/files/short_reads.h"

namespace headrace::detail {
namespace {

Account account_of_pack(const Catalog& catalog, const std::optional<Renumbering>& renumbering) {
  Account account{.format = "pack"};
  if (catalog.table && catalog.table->layout.target) {
    account.target = catalog.table->layout.columns[*catalog.table->layout.target].name;
  }
  if (renumbering) account.first_label = renumbering->first_label();
  return account;
}

class PackReader final : public Reader {
 public:
  PackReader(std::string name, std::shared_ptr<const ByteSource> file, Catalog catalog,
             std::optional<Renumbering> renumbering)
      : Reader(catalog.size(), catalog.schema, account_of_pack(catalog, renumbering)),
        name_(std::move(name)),
        file_(std::move(file)),
        catalog_(std::move(catalog)),
        renumbering_(std::move(renumbering)) {
    // With its share of the catalogue, the mean covers most examples.
    if (size() > 0) file_ = joining_short_reads(file_, file_->size() / size());
    for (std::size_t index = 0; index < size(); ++index) {
      const std::optional<Extent> bytes = extent(index);
      if (!bytes || bytes->offset + bytes->size <= file_->size()) continue;
      fail<DataError>("{}: the pack is cut off before the end of example {}, with {} of {} whole",
                      name_, key(index), index, size());
    }
  }

  std::string key(std::size_t index) const override { return catalog_.key(index); }
  std::string origin(std::size_t index) const override {
    return fmt::format("{}, example {}", name_, key(index));
  }

  Record fetch(std::size_t index, std::size_t source, const Fetch& fetch) const override {
    const Catalog::Column& column = catalog_.columns[source];
    const SourceSpec& spec = schema().sources[source];
    if (column.is_inline) {
      return ArrayRecord{
          std::as_bytes(std::span(column.values)).data() + index * column.example_bytes,
          spec.shape};
    }
    const Record record = guarded_record(
        [this, index](FunctionRef<Record()> read) { return naming_example(index, read); },
        [&] { return read_record(*file_, column.places[index], spec, fetch); }, fetch.scratch());
    if (!renumbering_ || !renumbering_->applies_to(source) || is_pending(record)) return record;
    const auto labels = fetch.scratch().allocate<std::uint8_t>(byte_count(spec.dtype, spec.shape));
    std::memcpy(labels.data(), std::get<ArrayRecord>(record).data, labels.size());
    renumbering_->apply(catalog_, index, labels);
    return ArrayRecord{std::as_bytes(labels).data(), spec.shape};
  }

  void prefetch(std::size_t index, std::size_t source) const override {
    const Catalog::Column& column = catalog_.columns[source];
    if (!column.is_inline) __builtin_prefetch(&column.places[index]);
  }

  bool is_in_memory(std::size_t source) const override {
    return catalog_.columns[source].is_inline;
  }

  bool is_packed() const override { return true; }

  const TableFacts* table(std::size_t /*index*/) const override {
    return catalog_.table ? &*catalog_.table : nullptr;
  }

  std::optional<Extent> extent(std::size_t index) const override {
    std::uint64_t begin = std::numeric_limits<std::uint64_t>::max();
    std::uint64_t end = 0;
    for (const Catalog::Column& column : catalog_.columns) {
      if (column.is_inline) continue;
      begin = std::min(begin, column.places[index].offset);
      end = std::max(end, column.places[index].end());
    }
    return begin <= end ? std::optional(Extent{file_.get(), begin, end - begin}) : std::nullopt;
  }

 private:
  Record naming_example(std::size_t index, FunctionRef<Record()> read) const {
    try {
      return read();
    } catch (const PackDamage& damage) {
      fail<DataError>("{}: the pack is damaged: {}", origin(index), damage.what());
    } catch (const LastingIoError& error) {
      fail<LastingIoError>("{}, for example {}", error.what(), key(index));
    } catch (const IoError& error) {
      fail<IoError>("{}, for example {}", error.what(), key(index));
    }
  }

  std::string name_;
  std::shared_ptr<const ByteSource> file_;
  Catalog catalog_;
  std::optional<Renumbering> renumbering_;
};

}  // namespace

std::optional<Dataset> try_open_pack(const std::filesystem::path& path,
                                     const OpenOptions& options) {
  if (!is_pack(path, options)) return std::nullopt;
  expect_no_split(path, options);
  try {
    Catalog catalog = Catalog::read(*open_for_probing(path, options), path);
    if (catalog.table) catalog.table->expects_known_words = expects_known_words(options.table);
    const std::vector<std::string>& stored = catalog.schema.classes;
    OpenOptions wanted = options;
    if (wanted.classes.empty() && !options.table.layout.empty()) {
      wanted.classes = parse_layout(options.table.layout).classes;
    }
    std::optional<Renumbering> renumbering;
    if (!wanted.classes.empty() && !stored.empty() && stored != wanted.classes) {
      renumbering.emplace(catalog, wanted, path);
    }
    return Access::make<Dataset>(std::make_shared<const PackReader>(
        path, open_shared(path, options), std::move(catalog), std::move(renumbering)));
  } catch (const PackDamage& damage) {
    fail<DataError>("{}: the pack is damaged: {}", path.native(), damage.what());
  }
}

}  // namespace headrace::detail
