#include "src/system/files/inflater.h"

#include <algorithm>
#include <cstring>
#include <new>

#include <zlib.h>

#include "headrace/literals.h"
#include "src/base/core/fail.h"
#include "src/system/threads/cancellation.h"

namespace headrace::detail {
namespace {

void end_inflating(z_stream* stream) {
  inflateEnd(stream);
  delete stream;
}

}  // namespace

Inflater::Inflater(std::shared_ptr<const ByteSource> file, std::string path)
    : file_(std::move(file)), path_(std::move(path)), stream_(nullptr, end_inflating) {
  if (!is_at_gzip_member()) return;
  constexpr int with_gzip_header = 16;
  stream_.reset(new z_stream{});
  if (inflateInit2(stream_.get(), MAX_WBITS + with_gzip_header) != Z_OK) throw std::bad_alloc();
}

bool Inflater::have_input(std::size_t count) {
  if (input_.size() >= count) return true;
  check_for_cancellation();
  offset_ -= input_.size();
  const std::uint64_t wanted = std::clamp<std::uint64_t>(3 * offset_, 64_KiB, 8_MiB);
  input_ = {};
  piece_.resize(std::min(wanted, file_->size() - offset_));
  if (!piece_.empty()) file_->read(offset_, piece_);
  offset_ += piece_.size();
  input_ = piece_;
  return input_.size() >= count;
}

bool Inflater::is_at_gzip_member() {
  return have_input(2) && input_[0] == std::byte{0x1F} && input_[1] == std::byte{0x8B};
}

std::size_t Inflater::copy_some(std::span<std::byte> buffer) {
  has_ended_ = !have_input(1);
  const std::size_t count = std::min(buffer.size(), input_.size());
  if (count > 0) std::memcpy(buffer.data(), input_.data(), count);
  input_ = input_.subspan(count);
  return count;
}

std::size_t Inflater::inflate_some(std::span<std::byte> buffer) {
  have_input(1);
  const std::size_t room = std::min<std::size_t>(buffer.size(), 1_GiB);
  stream_->next_in = reinterpret_cast<Bytef*>(input_.data());
  stream_->avail_in = input_.size();
  stream_->next_out = reinterpret_cast<Bytef*>(buffer.data());
  stream_->avail_out = room;
  const int code = inflate(stream_.get(), Z_NO_FLUSH);
  input_ = input_.last(stream_->avail_in);
  const std::size_t count = room - stream_->avail_out;
  if (code == Z_MEM_ERROR) throw std::bad_alloc();
  if (code == Z_BUF_ERROR) fail<DataError>("{}: the gzip data is cut off", path_);
  if (code != Z_OK && code != Z_STREAM_END) fail<DataError>("{}: the gzip data is damaged", path_);
  if (code == Z_STREAM_END) {
    // As gzip does, it reads files that were joined with `cat`, and ignores padding after the last.
    has_ended_ = !is_at_gzip_member();
    inflateReset(stream_.get());
  }
  return count;
}

std::size_t Inflater::read(std::span<std::byte> buffer) {
  std::size_t count = 0;
  while (count < buffer.size() && !has_ended_) {
    count += stream_ ? inflate_some(buffer.subspan(count)) : copy_some(buffer.subspan(count));
  }
  return count;
}

std::uintmax_t Inflater::most_bytes() const {
  return stream_ ? file_->size() * greatest_deflation : file_->size();
}

}  // namespace headrace::detail
