#include "datasets/archive/samples.h"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "datasets/common/files.h"
#include "src/base/core/strings.h"
#include "src/codecs/extensions.h"

namespace headrace::detail {
namespace {

/// The length of the key in a member's path; 0 for a file that belongs to no sample.
std::size_t key_length(std::string_view path) {
  const std::size_t name = path.rfind('/') + 1;
  const std::size_t dot = path.find('.', name);
  const std::string_view stem = path.substr(name, dot - name);
  // WebDataset keeps names such as "__meta__" for what describes the shard.
  const bool is_note =
      stem == "README" || stem == "LICENSE" || (path.starts_with("__") && stem.ends_with("__"));
  return dot == std::string_view::npos || dot + 1 == path.size() || is_note ? 0 : dot;
}

/// Of the images with a plain extension, a JPEG comes first: a PNG beside it is usually a mask.
void name_features(Sample& sample) {
  auto best = sample.fields.end();
  for (auto field = sample.fields.begin(); field != sample.fields.end(); ++field) {
    const std::string& name = field->first;
    if (name.find('.') != std::string::npos || !has_image_extension('.' + name)) continue;
    if (best == sample.fields.end() || name.starts_with("jp")) best = field;
  }
  if (best == sample.fields.end() || sample.fields.contains("features")) return;
  sample.fields.emplace("features", best->second);
  sample.fields.erase(best);
}

/// The fields that could go with a sample's image. "cat.0.jpg" and "cat.1.jpg" are two pictures,
/// and no fields of "cat".
std::vector<std::string> paired_fields(const Sample& sample, bool counts_notes) {
  std::vector<std::string> fields;
  for (const auto& [field, member] : sample.fields) {
    const bool is_numbered = field[0] >= '0' && field[0] <= '9';
    const bool is_note = kind_of_member(*member) == FieldKind::other;
    if (!is_numbered && (counts_notes || !is_note)) fields.push_back(field);
  }
  return fields;
}

bool has_kind(const Sample& sample, FieldKind kind) {
  return std::ranges::any_of(
      sample.fields, [&](const auto& field) { return kind_of_member(*field.second) == kind; });
}

}  // namespace

FieldKind kind_of_member(const TarMember& member) {
  const std::string_view name = member.name;
  if (lower_case(name.substr(key_length(name))) == ".cls") return FieldKind::label;
  if (has_image_extension(name)) return FieldKind::image;
  return has_extension(name, ".npy") ? FieldKind::array : FieldKind::other;
}

std::vector<Sample> group_samples(std::span<const TarMember> members) {
  std::vector<Sample> samples;
  // Members need not be adjacent, so that an archive made without sorting reads too.
  std::unordered_map<std::string_view, std::size_t> latest;
  for (const TarMember& member : members) {
    const std::string_view key(member.name.data(), key_length(member.name));
    if (key.empty()) continue;
    std::string field = lower_case(member.name.substr(key.size() + 1));
    const auto [found, is_new] = latest.try_emplace(key);
    if (is_new || samples[found->second].fields.contains(field)) {
      found->second = samples.size();
      samples.push_back({std::string(key)});
    }
    samples[found->second].fields.emplace(std::move(field), &member);
  }
  for (Sample& sample : samples) name_features(sample);
  return samples;
}

bool is_archived_folder(std::span<const TarMember> members) {
  std::vector<Sample> samples = group_samples(members);
  const auto any_has = [&](FieldKind kind) {
    return std::ranges::any_of(samples, [&](const Sample& one) { return has_kind(one, kind); });
  };
  if (any_has(FieldKind::label)) return false;
  if (!any_has(FieldKind::image)) return !any_has(FieldKind::array);

  std::erase_if(samples, [](const Sample& sample) { return !has_kind(sample, FieldKind::image); });
  std::set<std::string> folders;
  for (const Sample& sample : samples) {
    folders.insert(sample.key.substr(0, sample.key.rfind('/') + 1));
  }
  // In a shard, most images have the same companions. A note beside each image does not undo the
  // classes that folders give.
  std::map<std::vector<std::string>, std::size_t> counts;
  for (const Sample& sample : samples) ++counts[paired_fields(sample, folders.size() == 1)];
  return std::ranges::none_of(counts, [&](const auto& entry) {
    return entry.first.size() > 1 && 2 * entry.second > samples.size();
  });
}

}  // namespace headrace::detail
