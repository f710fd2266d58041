#include "datasets/archive/field_index.h"

#include <algorithm>

#include "datasets/archive/shard_listing.h"
#include "datasets/common/files.h"
#include "src/base/core/elements.h"
#include "src/base/core/fail.h"

namespace headrace::detail {
namespace {

/// Text, JSON and whatever else is not decoded.
class ShardBytes final : public ShardColumn {
 public:
  using ShardColumn::ShardColumn;

  Record fetch(std::size_t index, const Fetch& fetch) const override {
    const std::optional<Bytes> stored = read(index, fetch);
    if (!stored) return Pending{};
    const auto bytes = std::as_bytes(*stored);
    const auto shape = fetch.scratch().allocate<std::int64_t>(1);
    shape[0] = std::ssize(bytes);
    return ArrayRecord{bytes.data(), shape};
  }
};

class ShardArrays final : public ShardColumn {
 public:
  ShardArrays(SourceSpec spec, std::shared_ptr<const Shards> shards, ShardParts parts,
              FieldIndex::Layouts layouts)
      : ShardColumn(std::move(spec), std::move(shards), std::move(parts)),
        layouts_(std::move(layouts)) {}

  Record fetch(std::size_t index, const Fetch& fetch) const override {
    const std::optional<Bytes> bytes = read(index, fetch);
    if (!bytes) return Pending{};
    return layouts_.distinct[layouts_.of_example[index]].record(bytes->data(), fetch);
  }

 private:
  FieldIndex::Layouts layouts_;
};

}  // namespace

void FieldIndex::add(const Shards& shards, std::size_t shard, const TarMember& member,
                     const TarMember* label) {
  ShardPart part{shard, member.offset, member.size};
  // An image that is too large is one bad example, as it is in a folder.
  if (kind_ != FieldKind::image) {
    const std::string place = shards.path(shard) + '/' + member.name;
    const MemberContents contents(shards.file(shard), member);
    if (kind_ == FieldKind::label) return add_label(contents, place);
    expect_example_size(place, part.size);
    if (kind_ == FieldKind::array) {
      const NpyHeader header = read_npy_header(contents, 0, part.size, place);
      part = {shard, part.offset + header.length, part.size - header.length};
      add_layout(header, place);
    }
  }
  parts_.add(part);
  parts_.depend_on(member);
  if (label != nullptr) parts_.depend_on(*label);
}

std::shared_ptr<const Column> FieldIndex::take_column(const std::shared_ptr<const Shards>& shards) {
  if (kind_ == FieldKind::array) {
    return std::make_shared<ShardArrays>(spec_, shards, std::move(parts_), std::move(layouts_));
  }
  if (kind_ == FieldKind::image) {
    return std::make_shared<ShardImages>(image_spec(source()), shards, std::move(parts_));
  }
  const SourceSpec spec{source(), DType::uint8, {varying}};
  return std::make_shared<ShardBytes>(spec, shards, std::move(parts_));
}

void FieldIndex::add_label(const ByteSource& contents, const std::string& place) {
  if (contents.size() > longest_label) {
    fail<DataError>("{}: expected one class number or name, got {} bytes", place, contents.size());
  }
  std::string text = read_text(contents, 0, contents.size());
  text.erase(text.find_last_not_of(" \t\r\n") + 1);
  text.erase(0, text.find_first_not_of(" \t\r\n"));
  labels_.push_back(text);
}

void FieldIndex::add_layout(const NpyHeader& header, const std::string& place) {
  const auto [found, is_new] = layout_numbers_.try_emplace(header, layouts_.distinct.size());
  layouts_.of_example.push_back(found->second);
  if (!is_new) return;
  const NpyLayout& layout = layouts_.distinct.emplace_back(NpyLayout::of_whole(header, source()));
  if (layouts_.distinct.size() == 1) spec_ = {source(), layout.dtype(), layout.shape()};
  if (layout.dtype() != spec_.dtype || layout.shape().size() != spec_.shape.size()) {
    fail<DataError>("{}: it is {} {}, but earlier examples have '{}'", place,
                    to_string(layout.dtype()), shape_text(layout.shape()), to_string(spec_));
  }
  if (layout.moves_channels() != layouts_.distinct[0].moves_channels()) {
    fail<DataError>("{}: it is {}, so its channels are not where those of earlier examples are",
                    place, shape_text(header.shape));
  }
  for (std::size_t axis = 0; axis < spec_.shape.size(); ++axis) {
    if (spec_.shape[axis] != layout.shape()[axis]) spec_.shape[axis] = varying;
  }
}

}  // namespace headrace::detail
