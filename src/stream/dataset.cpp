#include "headrace/dataset.h"

#include <algorithm>
#include <tuple>

#include "src/base/core/access.h"
#include "src/base/core/fail.h"
#include "src/stream/account.h"
#include "src/stream/dataset_view.h"

namespace headrace {
namespace {

using detail::Access;
using detail::ExamplePlace;
using detail::fail;
using detail::make_view;
using detail::Reader;

/// Makes `joined` fit the examples of `part` too: an axis on which they differ becomes varying.
void widen(Schema& joined, const Schema& part) {
  if (part.classes != joined.classes) {
    fail<UsageError>("concatenate: the parts' classes differ; open them with the same `classes`");
  }
  if (part.sources.size() != joined.sources.size()) {
    fail<UsageError>("concatenate: one part has {} sources, and another {}", joined.sources.size(),
                     part.sources.size());
  }
  for (std::size_t source = 0; source < part.sources.size(); ++source) {
    SourceSpec& ours = joined.sources[source];
    const SourceSpec& theirs = part.sources[source];
    if (theirs.name != ours.name || theirs.dtype != ours.dtype ||
        theirs.shape.size() != ours.shape.size()) {
      fail<UsageError>("concatenate: one part has '{}' where another has '{}'", to_string(ours),
                       to_string(theirs));
    }
    if (theirs.columns != ours.columns) {
      fail<UsageError>("concatenate: the parts' columns differ; open them with the same `layout`");
    }
    if (std::tie(theirs.kind, theirs.belongs_to, theirs.box_format, theirs.is_upright) !=
        std::tie(ours.kind, ours.belongs_to, ours.box_format, ours.is_upright)) {
      fail<UsageError>("concatenate: the parts disagree on what '{}' is; declare it alike in all",
                       ours.name);
    }
    ours.id_count = std::max(ours.id_count, theirs.id_count);
    for (std::size_t axis = 0; axis < ours.shape.size(); ++axis) {
      if (ours.shape[axis] != theirs.shape[axis]) ours.shape[axis] = varying;
    }
  }
}

}  // namespace

Dataset::Dataset(std::shared_ptr<const Reader> impl) : impl_(std::move(impl)) {}

std::size_t Dataset::size() const {
  return impl_->size();
}

const Schema& Dataset::schema() const {
  return impl_->schema();
}

std::string Dataset::key(std::size_t index) const {
  if (index >= size()) fail<UsageError>("key: there is no example {} among {}", index, size());
  return impl_->key(index);
}

Dataset subset(const Dataset& dataset, std::size_t begin, std::size_t end) {
  if (begin > end || end > dataset.size()) {
    fail<UsageError>("subset: {}:{} is not within the {} examples", begin, end, dataset.size());
  }
  return make_view(dataset, end - begin, dataset.schema(), [dataset, begin](std::size_t index) {
    return ExamplePlace{*Access::impl(dataset), begin + index};
  });
}

Dataset subset(const Dataset& dataset, std::vector<std::size_t> indices) {
  for (const std::size_t index : indices) {
    if (index < dataset.size()) continue;
    fail<UsageError>("subset: there is no example {} among the {}", index, dataset.size());
  }
  const std::size_t size = indices.size();
  auto locate = [dataset, kept = std::move(indices)](std::size_t index) {
    return ExamplePlace{*Access::impl(dataset), kept[index]};
  };
  return make_view(dataset, size, dataset.schema(), std::move(locate));
}

Dataset concatenate(const std::vector<Dataset>& parts) {
  if (parts.empty()) fail<UsageError>("concatenate: it needs at least one data set");
  Schema schema = parts[0].schema();
  std::vector<std::size_t> starts = {0};
  for (const Dataset& part : parts) {
    widen(schema, part.schema());
    starts.push_back(starts.back() + part.size());
  }
  return make_view(starts.back(), schema, detail::joined_account(parts),
                   [parts, starts](std::size_t index) {
                     const auto part = std::ranges::upper_bound(starts, index) - starts.begin() - 1;
                     return ExamplePlace{*Access::impl(parts[part]), index - starts[part]};
                   });
}

Dataset ignore_orientation(const Dataset& dataset) {
  return make_view(dataset, dataset.size(), dataset.schema(), [dataset](std::size_t index) {
    return ExamplePlace{*Access::impl(dataset), index, /*ignores_orientation=*/true};
  });
}

Dataset accept_damage(const Dataset& dataset) {
  return make_view(dataset, dataset.size(), dataset.schema(), [dataset](std::size_t index) {
    return ExamplePlace{.reader = *Access::impl(dataset), .index = index, .accepts_damage = true};
  });
}

}  // namespace headrace
