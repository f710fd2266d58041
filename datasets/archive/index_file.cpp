#include "datasets/archive/index_file.h"

#include <algorithm>
#include <array>

#include "datasets/containers/member_path.h"
#include "datasets/pack/encoding.h"
#include "headrace/error.h"
#include "headrace/literals.h"

namespace headrace::detail {
namespace {

constexpr std::array<std::uint8_t, 8> index_magic = {0x89, 'H', 'R', 'I', '\r', '\n', 0x1A, '\n'};
constexpr std::uint32_t index_version = 1;

constexpr std::uint8_t has_utf8_name = 1;
constexpr std::uint8_t is_hard_link = 2;

/// Room for the longest headers that a member may have, and the longest start that is kept.
constexpr std::uint64_t longest_span = 4_MiB;

void put_span(const TarSpan& span, ByteWriter& out) {
  out.put<std::uint64_t>(span.offset);
  out.put<std::uint32_t>(std::min(span.size, longest_span + 1));
  out.put<std::uint64_t>(span.checksum);
}

bool lies_within(std::uint64_t offset, std::uint64_t size, std::uint64_t shard_bytes) {
  return offset <= shard_bytes && size <= shard_bytes - offset;
}

TarSpan get_span(ByteReader& in, std::uint64_t shard_bytes) {
  const TarSpan span{in.get<std::uint64_t>(), in.get<std::uint32_t>(), in.get<std::uint64_t>()};
  expect(span.size >= tar_block_bytes && span.size <= longest_span &&
             lies_within(span.offset, span.size, shard_bytes),
         "a span has an impossible place");
  return span;
}

TarMember get_member(ByteReader& in, std::uint64_t shard_bytes) {
  TarMember member{.name = in.get_text()};
  expect(!member.name.empty() && member_path("", member.name) == member.name,
         "a member has an impossible name");
  const auto flags = in.get<std::uint8_t>();
  expect((flags & ~(has_utf8_name | is_hard_link)) == 0, "a member has an unknown flag");
  member.is_declared = (flags & has_utf8_name) != 0;
  member.size = in.get<std::uint64_t>();
  member.start = in.get_text();
  member.headers = get_span(in, shard_bytes);
  member.offset = member.headers.end() - member.start.size();
  expect(member.start.size() <= std::min(member.size, member.headers.size - tar_block_bytes) &&
             lies_within(member.offset, member.size, shard_bytes),
         "a member has an impossible place");
  if ((flags & is_hard_link) != 0) member.link_headers = get_span(in, shard_bytes);
  return member;
}

ShardIndex get_index(Bytes bytes) {
  ByteReader in(bytes);
  expect(std::ranges::equal(in.get_bytes(index_magic.size()), index_magic), "it is no index");
  expect(in.get<std::uint32_t>() == index_version, "its version is unknown");
  const auto stored_checksum = in.get<std::uint64_t>();
  expect(checksum(in.rest()) == stored_checksum, "its checksum is wrong");
  ShardIndex index{.shard_bytes = in.get<std::uint64_t>()};
  index.ending = get_span(in, index.shard_bytes);
  for (auto count = in.get<std::uint64_t>(); count > 0; --count) {
    index.members.push_back(get_member(in, index.shard_bytes));
  }
  expect(in.rest().empty(), "there are bytes after its members");
  return index;
}

}  // namespace

std::vector<std::uint8_t> ShardIndex::serialise() const {
  ByteWriter body;
  body.put<std::uint64_t>(shard_bytes);
  put_span(ending, body);
  body.put<std::uint64_t>(members.size());
  for (const TarMember& member : members) {
    const bool is_link = member.link_headers.size > 0;
    body.put_text(member.name);
    body.put<std::uint8_t>((member.is_declared ? has_utf8_name : 0) | (is_link ? is_hard_link : 0));
    body.put<std::uint64_t>(member.size);
    body.put_text(member.start);
    put_span(member.headers, body);
    if (is_link) put_span(member.link_headers, body);
  }
  ByteWriter file;
  file.put_bytes(index_magic);
  file.put<std::uint32_t>(index_version);
  file.put<std::uint64_t>(checksum(body.bytes()));
  file.put_bytes(body.bytes());
  return {file.bytes().begin(), file.bytes().end()};
}

std::optional<ShardIndex> ShardIndex::parse(Bytes bytes) {
  try {
    return get_index(bytes);
  } catch (const PackDamage&) {
    return std::nullopt;
  } catch (const DataError&) {
    return std::nullopt;
  }
}

std::uint64_t checksum_of(const TarSpan& span, const ByteSource& shard) {
  std::vector<std::uint8_t> bytes(span.size);
  shard.read(span.offset, std::as_writable_bytes(std::span(bytes)));
  return checksum(bytes);
}

}  // namespace headrace::detail
