#include <algorithm>
#include <limits>
#include <unordered_map>

#include "datasets/formats.h"
#include "datasets/pack/record_reader.h"
#include "src/core/access.h"
#include "src/core/named.h"

namespace headrace::detail {
namespace {

class PackReader final : public Reader {
 public:
  PackReader(std::string name, std::shared_ptr<const Storage> storage,
             std::unique_ptr<ByteSource> file, Catalog catalog)
      : Reader(catalog.size(), catalog.schema),
        name_(std::move(name)),
        storage_(std::move(storage)),
        file_(std::move(file)),
        catalog_(std::move(catalog)) {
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
    try {
      return read_record(*file_, column.places[index], spec, fetch);
    } catch (const PackDamage& damage) {
      fail<DataError>("{}: the pack is damaged: {}", origin(index), damage.what());
    } catch (const IoError& error) {
      fail<IoError>("{}, for example {}", error.what(), key(index));
    }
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
  std::string name_;
  /// A file may depend on the storage that opened it.
  std::shared_ptr<const Storage> storage_;
  std::unique_ptr<ByteSource> file_;
  Catalog catalog_;
};

/// Whether the stored classes are bare numbers, as from IDX or Fuel's files, and `classes` are
/// names for them and not another order.
bool are_names_for(const std::vector<std::string>& stored,
                   const std::vector<std::string>& classes) {
  for (std::size_t label = 0; label < stored.size(); ++label) {
    if (stored[label] != std::to_string(label)) return false;
  }
  return std::ranges::find_first_of(stored, classes) == stored.end();
}

/// For each stored class, its number in `classes`, or their count if it has none.
std::vector<std::size_t> new_numbers(const std::vector<std::string>& stored,
                                     const std::vector<std::string>& classes) {
  std::unordered_map<std::string_view, std::size_t> number_of;
  for (const std::string& name : classes) {
    if (!number_of.emplace(name, number_of.size()).second) {
      fail<UsageError>("classes: '{}' is given twice", name);
    }
  }
  const bool keeps_numbers = are_names_for(stored, classes);
  std::vector<std::size_t> numbers(stored.size(), classes.size());
  for (std::size_t label = 0; label < stored.size(); ++label) {
    if (keeps_numbers) numbers[label] = std::min(label, classes.size());
    if (const auto found = number_of.find(stored[label]); found != number_of.end()) {
      numbers[label] = found->second;
    }
  }
  return numbers;
}

/// Gives each example the number that its class has in `classes`.
void renumber_classes(Catalog& catalog, const std::vector<std::string>& classes,
                      const std::string& name) {
  const std::vector<std::string> stored = std::exchange(catalog.schema.classes, classes);
  const SourceSpec* targets = find_named(catalog.schema.sources, "targets");
  if (targets == nullptr || targets->dtype != DType::int64 ||
      !catalog.columns[targets - catalog.schema.sources.data()].is_inline) {
    fail<UsageError>("{}: its classes cannot be renumbered, as 'targets' is no class number", name);
  }
  Catalog::Column& column = catalog.columns[targets - catalog.schema.sources.data()];
  const std::vector<std::size_t> numbers = new_numbers(stored, classes);
  for (std::size_t at = 0; at < column.values.size(); at += sizeof(std::int64_t)) {
    const auto label = load_little_endian<std::uint64_t>(&column.values[at]);
    expect(label < stored.size(), "a label has no class");
    if (numbers[label] == classes.size()) {
      const std::vector<std::string_view> known(classes.begin(), classes.end());
      fail<DataError>("{}, example {}: {}", name, catalog.key(at / column.example_bytes),
                      unknown_name("class", stored[label], known));
    }
    store_little_endian<std::uint64_t>(numbers[label], &column.values[at]);
  }
}

}  // namespace

std::optional<Dataset> try_open_pack(const std::filesystem::path& path,
                                     const OpenOptions& options) {
  if (!is_pack(path)) return std::nullopt;
  expect_no_split(path, options);
  const auto storage = options.storage ? options.storage : local_storage();
  std::unique_ptr<ByteSource> file = storage->open(path);
  try {
    Catalog catalog = Catalog::read(*file, path);
    const std::vector<std::string>& stored = catalog.schema.classes;
    std::vector<std::string> wanted = options.classes;
    if (wanted.empty() && !options.table.layout.empty()) {
      wanted = parse_layout(options.table.layout).classes;
    }
    if (!wanted.empty() && !stored.empty() && stored != wanted) {
      renumber_classes(catalog, wanted, path);
      if (catalog.table) catalog.table->layout.classes = wanted;
    }
    return Access::make<Dataset>(
        std::make_shared<const PackReader>(path, storage, std::move(file), std::move(catalog)));
  } catch (const PackDamage& damage) {
    fail<DataError>("{}: the pack is damaged: {}", path.native(), damage.what());
  }
}

}  // namespace headrace::detail
