#include "datasets/fuel/splits.h"

#include <algorithm>
#include <set>

namespace headrace::detail::fuel {
namespace {

Tensor read_indices(const std::shared_ptr<Hdf5File>& file, std::uint64_t reference) {
  const Array indices(file, {.reference = reference});
  if (!indices.element().is_integer() || indices.shape().size() != 1) {
    fail<BadFile>("its indices must be a list of integers, got {} {}",
                  to_string(indices.element().dtype), shape_text(indices.shape()));
  }
  indices.check_storage();
  return indices.read(Rows({{0, indices.rows()}}), DType::int64);
}

}  // namespace

SplitTable::SplitTable(std::shared_ptr<Hdf5File> file) : file_(std::move(file)) {
  std::set<std::pair<std::string, std::string>> seen;
  for (Message rows(file_->ask({Question::Kind::splits})); !rows.is_at_end();) {
    const auto split = rows.take_list<std::string>();
    const auto source = rows.take_list<std::string>();
    if (!seen.emplace(split, source).second) {
      fail<BadFile>("attribute 'split': it lists the source '{}' twice for '{}'", source, split);
    }
    entries_.push_back({rows.take<SplitRows>(), split, source});
  }
}

std::vector<std::string> SplitTable::splits() const {
  std::vector<std::string> names;
  for (const Entry& entry : entries_) {
    if (std::ranges::count(names, entry.split) == 0) names.push_back(entry.split);
  }
  return names;
}

std::vector<std::string> SplitTable::splits_with(const std::string& source) const {
  std::vector<std::string> names;
  for (const Entry& entry : entries_) {
    if (entry.source == source && entry.is_available) names.push_back(entry.split);
  }
  return names;
}

std::vector<std::string> SplitTable::common_sources(std::span<const std::string> splits) const {
  std::set<std::string> names;
  for (const Entry& entry : entries_) names.insert(entry.source);
  std::erase_if(names, [&](const std::string& source) {
    const std::vector<std::string> available = splits_with(source);
    return std::ranges::any_of(splits, [&](const std::string& split) {
      return std::ranges::count(available, split) == 0;
    });
  });
  return {names.begin(), names.end()};
}

Rows SplitTable::rows(const std::string& source, const Array& array,
                      std::span<const std::string> splits) const {
  std::vector<RowRange> ranges;
  for (const Entry& entry : entries_) {
    if (entry.source != source || std::ranges::count(splits, entry.split) == 0) continue;
    within("split", entry.split, [&] { add_rows(entry, array.shape()[0], ranges); });
  }
  return Rows(std::move(ranges));
}

void SplitTable::add_rows(const Entry& entry, std::int64_t rows,
                          std::vector<RowRange>& ranges) const {
  const auto add = [&](std::uint64_t begin, std::uint64_t end) { ranges.push_back({begin, end}); };
  if (entry.indices == 0) {
    if (entry.start < 0 || entry.start > entry.stop || entry.stop > rows) {
      fail<BadFile>("the range {}:{} is not within the {} rows", entry.start, entry.stop, rows);
    }
    return add(entry.start, entry.stop);
  }
  const Tensor indices = read_indices(file_, entry.indices);
  for (const std::int64_t row : indices.values<std::int64_t>()) {
    if (row < 0 || row >= rows) fail<BadFile>("the index {} is not within the {} rows", row, rows);
    add(row, row + 1);
  }
}

}  // namespace headrace::detail::fuel
