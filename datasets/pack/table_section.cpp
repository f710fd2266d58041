#include "datasets/pack/table_section.h"

#include <algorithm>
#include <map>
#include <set>

#include "src/stream/reader.h"
#include "src/stream/table/batch_columns.h"

namespace headrace::detail {

std::optional<TableFacts> facts_to_pack(const Reader& reader) {
  if (reader.table(0) == nullptr) return std::nullopt;
  TableFacts joined = *reader.table(0);
  std::set<const TableFacts*> seen = {reader.table(0)};
  for (std::size_t index = 1; index < reader.size(); ++index) {
    const TableFacts* facts = reader.table(index);
    if (!seen.insert(facts).second) continue;
    std::erase_if(joined.words, [&](const auto& column) {
      return facts == nullptr || !facts->words.contains(column.first);
    });
    for (auto& [name, words] : joined.words) {
      words.insert(facts->words.at(name).begin(), facts->words.at(name).end());
    }
  }
  return joined;
}

bool needs_table_section(const Catalog& catalog) {
  return catalog.table || std::ranges::any_of(catalog.schema.sources, [](const SourceSpec& spec) {
           return spec.id_count > 0 || !spec.columns.empty();
         });
}

void write_table_section(const Catalog& catalog, ByteWriter& out) {
  const auto put_texts = [&](const std::vector<std::string>& texts) {
    out.put<std::uint32_t>(texts.size());
    for (const std::string& text : texts) out.put_text(text);
  };
  for (const SourceSpec& spec : catalog.schema.sources) {
    out.put<std::int64_t>(spec.id_count);
    put_texts(spec.columns);
  }
  out.put_text(catalog.table ? layout_text(catalog.table->layout) : "");
  if (!catalog.table) return;
  // In order, so that the same data gives the same file.
  std::map<std::string, std::vector<std::string>> sorted;
  for (const auto& [name, words] : catalog.table->words) {
    std::vector<std::string>& list = sorted[name];
    for (const auto& [key, word] : words) list.push_back(word);
    std::ranges::sort(list);
  }
  out.put<std::uint32_t>(sorted.size());
  for (const auto& [name, list] : sorted) {
    out.put_text(name);
    put_texts(list);
  }
}

void read_table_section(ByteReader& in, Catalog& catalog) {
  for (SourceSpec& spec : catalog.schema.sources) {
    spec.id_count = in.get<std::int64_t>();
    expect(spec.id_count >= 0, "a source has an impossible number of ids");
    for (auto count = in.get<std::uint32_t>(); count > 0; --count) {
      spec.columns.push_back(in.get_text());
    }
  }
  const std::string layout = in.get_text();
  if (layout.empty()) return;
  catalog.table = TableFacts{parse_layout(layout)};
  for (auto columns = in.get<std::uint32_t>(); columns > 0; --columns) {
    Words& words = catalog.table->words[in.get_text()];
    for (auto count = in.get<std::uint32_t>(); count > 0; --count) {
      const std::string word = in.get_text();
      words[text_key(word)] = word;
    }
  }
}

}  // namespace headrace::detail
