#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "datasets/common/choose_split.h"
#include "datasets/common/files.h"
#include "datasets/common/task.h"
#include "datasets/fuel/bad_file.h"
#include "datasets/fuel/labels.h"
#include "datasets/fuel/sources.h"
#include "src/base/core/access.h"
#include "src/base/core/suggest.h"
#include "src/system/remote/location.h"

namespace headrace {
namespace detail {
namespace fuel {
namespace {

namespace fs = std::filesystem;

using Names = std::vector<std::string>;

/// The signature is at the start, or after a user block of 512 bytes, 1,024, and so on.
bool is_hdf5_file(const fs::path& path, const OpenOptions& options) {
  constexpr std::string_view signature = "\x89HDF\r\n\x1a\n";
  const std::shared_ptr<const ByteSource> file = open_for_probing(path, options);
  // HDF5 at a URL is only refused, which is not worth more requests for every other file.
  const std::uint64_t end =
      is_url(path) ? std::min<std::uint64_t>(file->size(), 64_KiB) : file->size();
  std::string found(signature.size(), 0);
  for (std::uint64_t offset = 0; offset + found.size() <= end;
       offset = std::max<std::uint64_t>(512, 2 * offset)) {
    file->read(offset, std::as_writable_bytes(std::span(found)));
    if (found == signature) return true;
  }
  return false;
}

/// libhdf5 opens the file by its path, whatever the storage is.
void expect_on_file_system(const fs::path& path) {
  if (!is_url(path) && local_storage()->describe(path)) return;
  fail<UsageError>(
      "{}: HDF5 is read only from a file system; copy the file to one or mount it, or write a pack "
      "of it with 'headrace pack' and store that instead",
      path.native());
}

std::vector<std::string_view> views_of(const Names& names) {
  return {names.begin(), names.end()};
}

/// "train+valid" is two splits, unless one has that very name.
Names choose_splits(const fs::path& path, const std::string& text, const Names& available) {
  if (std::ranges::count(available, text) > 0) return {text};
  Names splits;
  for (std::size_t begin = 0; begin <= text.size();) {
    const std::size_t end = std::min(text.find('+', begin), text.size());
    const OpenOptions part{.split = text.substr(begin, end - begin)};
    if (part.split.empty() && !text.empty()) {
      fail<UsageError>("{}: a name is missing in the splits '{}'", path.native(), text);
    }
    splits.push_back(choose_split(path, part, views_of(available)));
    begin = end + 1;
  }
  return splits;
}

void check_wanted(const fs::path& path, const Names& wanted, const Names& available) {
  for (const std::string& name : wanted) {
    if (std::ranges::count(available, name) == 0) {
      fail<UsageError>("{}: the split has no source '{}', only {}", path.native(), name,
                       list_text(views_of(available)));
    }
    if (std::ranges::count(wanted, name) > 1) {
      fail<UsageError>("{}: the source '{}' is asked for twice", path.native(), name);
    }
  }
}

/// The chosen sources of the chosen splits.
struct Contents {
  std::shared_ptr<const ByteSource> file;
  std::vector<std::unique_ptr<SourceReader>> sources{};
  Schema schema{};
  /// The first source's, which give the keys.
  std::optional<Rows> rows{};
  Account account{};

  void add(StoredSource source, const SplitTable& table, const OpenOptions& options);
};

void Contents::add(StoredSource source, const SplitTable& table, const OpenOptions& options) {
  if (!rows) rows = source.rows;
  if (source.rows.size() != rows->size()) {
    fail<BadFile>("it has {} examples, but '{}' has {}", source.rows.size(), schema.sources[0].name,
                  rows->size());
  }
  const Element::Kind kind = source.array.element().kind;
  if (kind == Element::Kind::varying_text) {
    fail<BadFile>("its type is not supported: the elements are texts of variable length");
  }
  if (holds_labels(source.name, source.array)) {
    Labels labels = read_labels(source.array, source.rows, table, options);
    account.first_label = labels.first_label;
    schema.classes = std::move(labels.classes);
    sources.push_back(hold_source(source.name, labels.values));
  } else if (kind == Element::Kind::sequence) {
    sources.push_back(open_varying_source(std::move(source)));
  } else {
    sources.push_back(open_fixed_source(std::move(source)));
  }
  schema.sources.push_back(sources.back()->spec());
}

PassedOver text_passed_over(const std::string& source, const Element& element) {
  const bool is_readable = element.kind == Element::Kind::fixed_text;
  return {fmt::format("the source '{}', which is text", source),
          is_readable ? "name it among the sources of an H5PYDataset" : ""};
}

Contents read_contents(const fs::path& path, const OpenOptions& options, const Names& wanted) {
  if (!is_hdf5_file(path, options)) fail<BadFile>("it is not an HDF5 file");
  expect_on_file_system(path);
  const auto file = std::make_shared<Hdf5File>(path);
  const SplitTable table(file);
  const Names splits = choose_splits(path, options.split, table.splits());
  const Names available = table.common_sources(splits);
  check_wanted(path, wanted, available);

  Contents contents{open_shared(path, options)};
  contents.account = {.format = "fuel",
                      .split = fmt::format("{}", fmt::join(splits, "+")),
                      .splits = table.splits()};
  for (const std::string& name : wanted.empty() ? available : wanted) {
    within("source", name, [&] {
      Array array(file, {name});
      if (array.element().is_text() && wanted.empty()) {
        contents.account.passed_over.push_back(text_passed_over(name, array.element()));
        return;
      }
      Rows rows = table.rows(name, array, splits);
      std::optional<Layout> layout = array.find_layout(rows.size());
      contents.add({name, std::move(array), std::move(rows), std::move(layout), *contents.file},
                   table, options);
    });
  }
  if (contents.sources.empty()) fail<BadFile>("the split has no source of numbers");
  if (contents.schema.contains("targets")) contents.account.target = "targets";
  if (std::ranges::none_of(contents.sources, &SourceReader::needs_library)) file->rest();
  return contents;
}

class FuelReader final : public Reader {
 public:
  FuelReader(std::string path, Contents contents)
      : Reader(contents.rows.value().size(), contents.schema, contents.account),
        path_(std::move(path)),
        contents_(std::move(contents)) {}

  std::string key(std::size_t index) const override {
    return std::to_string((*contents_.rows)[index]);
  }

  std::string origin(std::size_t index) const override {
    return fmt::format("row {} of {}", key(index), path_);
  }

  Record fetch(std::size_t index, std::size_t source, const Fetch& fetch) const override {
    const SourceReader& reader = *contents_.sources[source];
    const auto naming_source = [this, index, &reader](FunctionRef<Record()> read) {
      try {
        return read();
      } catch (const LibraryFailure& cause) {
        fail<IoError>("{}: source '{}': {}", origin(index), reader.spec().name, cause.what());
      } catch (const BadFile& cause) {
        fail<DataError>("{}: source '{}': {}", origin(index), reader.spec().name, cause.what());
      }
    };
    return guarded_record(
        naming_source, [&] { return reader.fetch(index, fetch); }, fetch.scratch());
  }

  bool is_in_memory(std::size_t source) const override {
    return contents_.sources[source]->is_in_memory();
  }

 private:
  std::string path_;
  Contents contents_;
};

Dataset open_file(const fs::path& path, const OpenOptions& options, const Names& sources) {
  const Opening opening(path, options);
  const fs::path& located = opening.path();
  try {
    const auto reader = std::make_shared<const FuelReader>(
        located, read_contents(located, opening.options(), sources));
    return with_task(Access::make<Dataset>(reader), located, options);
  } catch (const BadFile& cause) {
    fail<DataError>("{}: {}", located.native(), cause.what());
  }
}

}  // namespace
}  // namespace fuel

std::optional<Dataset> try_open_fuel(const std::filesystem::path& path,
                                     const OpenOptions& options) {
  if (!is_file(path, options) || !fuel::is_hdf5_file(path, options)) return std::nullopt;
  return H5PYDataset(path, options);
}

}  // namespace detail

H5PYDataset::H5PYDataset(const std::filesystem::path& file, const OpenOptions& options,
                         const std::vector<std::string>& sources)
    : Dataset(detail::fuel::open_file(file, options, sources)) {}

}  // namespace headrace
