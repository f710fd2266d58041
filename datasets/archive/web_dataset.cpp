#include "datasets/archive/web_dataset.h"

#include <algorithm>
#include <map>

#include "datasets/archive/braces.h"
#include "datasets/archive/field_index.h"
#include "datasets/common/choose_split.h"
#include "datasets/common/files.h"
#include "datasets/common/passed_over.h"
#include "datasets/common/task.h"
#include "datasets/common/text_labels.h"
#include "src/base/core/fail.h"
#include "src/stream/declarations.h"

namespace headrace {
namespace detail {
namespace {

/// More than this are the files of a folder whose names happen to start alike.
constexpr std::size_t most_fields = 64;

/// The field that becomes `features`: the picture, or else the only image, or the only array.
std::string features_field(const Sample& sample) {
  if (sample.fields.contains("features")) return "features";
  for (const FieldKind kind : {FieldKind::image, FieldKind::array}) {
    std::vector<std::string> found;
    for (const auto& [field, member] : sample.fields) {
      if (kind_of_member(*member) == kind) found.push_back(field);
    }
    if (!found.empty()) return found.size() == 1 ? found[0] : "";
  }
  return {};
}

struct SampleNames {
  std::shared_ptr<const Shards> shards;
  Strings keys{};
  /// For each shard, the number of examples up to its end.
  std::vector<std::size_t> ends{};

  std::string origin(std::size_t index) const {
    const std::size_t shard = std::ranges::upper_bound(ends, index) - ends.begin();
    return fmt::format("{}/{}", shards->path(shard), keys[index]);
  }
};

class SampleIndex {
 public:
  SampleIndex(const std::shared_ptr<const Shards>& shards, const OpenOptions& options,
              const std::vector<std::string>& extras)
      : shards_(shards),
        options_(options),
        target_(options.table.target.empty() ? "cls" : lower_case(options.table.target)),
        names_(std::make_shared<SampleNames>(SampleNames{shards})) {
    for (const std::string& field : extras) extras_.insert(lower_case(field));
  }

  void add_shard(std::size_t shard, const std::vector<TarMember>& members) {
    for (Sample& sample : group_samples(members)) {
      std::erase_if(sample.fields, [&](const auto& field) {
        if (is_read(field.first, *field.second)) return false;
        unread_.add(field.second->name);
        return true;
      });
      if (sample.fields.empty()) continue;
      names_->keys.push_back(sample.key);
      if (fields_.empty()) choose_sources(sample);
      expect_same_fields(sample);
      const auto target = fields_.find(target_);
      const bool has_label = target != fields_.end() && target->second.kind() == FieldKind::label;
      const TarMember* label = has_label ? sample.fields.at(target_) : nullptr;
      for (const auto& [field, member] : sample.fields) {
        fields_.at(field).add(*shards_, shard, *member, label);
      }
    }
    names_->ends.push_back(names_->keys.size());
  }

  Dataset finish(Account account) {
    if (fields_.empty()) fail<DataError>("{}: there are no examples in it", shards_->path(0));
    const auto origin = [names = names_](std::size_t index) { return names->origin(index); };
    const auto key = [names = names_](std::size_t index) {
      return std::string(names->keys[index]);
    };
    Columns columns{names_->keys.size(), origin, key};
    for (auto& [name, field] : fields_) {
      if (field.kind() == FieldKind::label) {
        columns.labels = naming_target(fmt::format("the field '{}'", target_), [&] {
          return labels_from_texts(field.labels(), options_, origin);
        });
      } else {
        auto& sources = columns.sources;
        sources.insert(field.source() == "features" ? sources.begin() : sources.end(),
                       field.take_column(shards_));
      }
    }
    if (columns.sources.empty()) {
      fail<DataError>("{}: it has a label, but no image or .npy array", names_->origin(0));
    }
    account.format = "web_dataset";
    if (fields_.contains(target_)) account.target = target_;
    unread_.report(account,
                   "--target reads a field as the labels, and WebDataset's extra_fields as bytes");
    columns.account = std::move(account);
    return with_kinds_of_files(make_dataset(std::move(columns)));
  }

 private:
  bool is_read(const std::string& field, const TarMember& member) const {
    if (field == target_) return options_.table.task != TableTask::none;
    const FieldKind kind = kind_of_member(member);
    return kind == FieldKind::image || kind == FieldKind::array || extras_.contains(field);
  }

  /// The target is a label as text, unless it is an image or an array.
  FieldKind kind_of_field(const std::string& field, const TarMember& member) const {
    const FieldKind kind = kind_of_member(member);
    if (kind == FieldKind::image || kind == FieldKind::array) return kind;
    return field == target_ ? FieldKind::label : FieldKind::other;
  }

  void choose_sources(Sample sample) {
    if (sample.fields.size() > most_fields) {
      fail<DataError>("{}: a sample may have up to {} fields, and {} files start with this name",
                      names_->origin(0), most_fields, sample.fields.size());
    }
    for (const std::string& field : extras_) {
      if (sample.fields.contains(field)) continue;
      fail<UsageError>("{}: it has no field '{}' to give as bytes", names_->origin(0), field);
    }
    if (const auto target = sample.fields.extract(target_)) {
      fields_.try_emplace(target_, "targets", kind_of_field(target_, *target.mapped()));
    } else if (!options_.table.target.empty() && options_.table.task != TableTask::none) {
      fail<UsageError>("{}: it has no field '{}' for --target", names_->origin(0), target_);
    }
    const std::string features = features_field(sample);
    for (const auto& [field, member] : sample.fields) {
      fields_.try_emplace(field, field == features ? "features" : field,
                          kind_of_field(field, *member));
    }
  }

  void expect_same_fields(const Sample& sample) const {
    const auto differ = [&](std::string_view ours, std::string_view field, std::string_view first) {
      const std::string what = field == "features" ? "image" : fmt::format("'.{}'", field);
      fail<DataError>("{}: it has {} {}, but the first example, {}, has {}",
                      names_->origin(names_->keys.size() - 1), ours, what, names_->origin(0),
                      first);
    };
    for (const auto& [field, index] : fields_) {
      if (!sample.fields.contains(field)) differ("no", field, "one");
    }
    for (const auto& [field, member] : sample.fields) {
      if (!fields_.contains(field)) differ("an extra", field, "none");
    }
  }

  std::shared_ptr<const Shards> shards_;
  const OpenOptions& options_;
  /// The field that gives `targets`, if the samples have it.
  std::string target_;
  std::shared_ptr<SampleNames> names_;
  UnreadFiles unread_;
  std::set<std::string> extras_;
  std::map<std::string, FieldIndex> fields_;
};

}  // namespace

Dataset open_web_dataset(ShardLister& lister, const ListedShards& listed,
                         const OpenOptions& options, const std::vector<std::string>& extra_fields,
                         Account account) {
  SampleIndex index(lister.shards(), options, extra_fields);
  for (std::size_t shard = 0; shard < listed.size(); ++shard) index.add_shard(shard, listed[shard]);
  for (std::size_t shard = listed.size(); lister.has_next(); ++shard) {
    index.add_shard(shard, lister.next(account));
  }
  return index.finish(std::move(account));
}

namespace {

/// A sole path may be a pattern such as "train-{000..012}.tar", unless a file has that very name.
std::vector<std::filesystem::path> with_pattern_expanded(
    const std::vector<std::filesystem::path>& paths, const OpenOptions& options) {
  if (paths.size() > 1 || paths[0].native().find('{') == std::string::npos) return paths;
  const Opening pattern(paths[0], options);
  if (describe(pattern.path(), pattern.options())) return paths;
  const std::vector<std::string> names = expand_braces(paths[0], pattern.path());
  return {names.begin(), names.end()};
}

Dataset open_given_shards(const std::vector<std::filesystem::path>& paths,
                          const OpenOptions& options,
                          const std::vector<std::string>& extra_fields) {
  if (paths.empty()) fail<UsageError>("web data set: there are no shards");
  const Opening opening(with_pattern_expanded(paths, options), options);
  expect_no_split(opening.path(), options);
  ShardLister lister(std::make_shared<const Shards>(opening.paths(), opening.options()),
                     opening.options());
  const Dataset dataset = open_web_dataset(lister, {}, opening.options(), extra_fields, {});
  return with_task(dataset, opening.path(), options);
}

}  // namespace
}  // namespace detail

WebDataset::WebDataset(const std::vector<std::filesystem::path>& shards, const OpenOptions& options,
                       const std::vector<std::string>& extra_fields)
    : Dataset(detail::open_given_shards(shards, options, extra_fields)) {}

}  // namespace headrace
