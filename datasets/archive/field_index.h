#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "datasets/archive/samples.h"
#include "datasets/archive/shards.h"
#include "datasets/containers/npy_layout.h"
#include "src/base/core/strings.h"

namespace headrace::detail {

/// Gathers one field of every sample, and makes a column of it.
class FieldIndex {
 public:
  /// Arrays mostly have few layouts between them, which are kept once each.
  struct Layouts {
    std::vector<NpyLayout> distinct;
    std::vector<std::uint32_t> of_example;
  };

  FieldIndex(std::string source, FieldKind kind) : spec_{std::move(source)}, kind_(kind) {}

  const std::string& source() const { return spec_.name; }
  FieldKind kind() const { return kind_; }

  /// `label` is the member that gives the sample's label, if one does.
  void add(const Shards& shards, std::size_t shard, const TarMember& member,
           const TarMember* label);

  /// A field of labels gives these, and any other a column.
  const Strings& labels() const { return labels_; }
  std::shared_ptr<const Column> take_column(const std::shared_ptr<const Shards>& shards);

 private:
  void add_label(const ByteSource& contents, const std::string& place);
  void add_layout(const NpyHeader& header, const std::string& place);

  SourceSpec spec_;
  FieldKind kind_;
  ShardParts parts_;
  Strings labels_;
  Layouts layouts_;
  std::map<NpyHeader, std::uint32_t> layout_numbers_;
};

}  // namespace headrace::detail
