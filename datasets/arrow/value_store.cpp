#include "datasets/arrow/value_store.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>

#include <sys/mman.h>
#include <unistd.h>

#include "datasets/text/spool.h"
#include "headrace/literals.h"
#include "src/system/files/short_reads.h"

namespace headrace::detail {
namespace {

std::size_t page_bytes() {
  static const auto bytes = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  return bytes;
}

/// Whether the bytes can be touched without a wait for storage.
bool are_resident(std::span<const std::byte> bytes) {
  std::array<unsigned char, 256> pages{};
  const std::size_t page = page_bytes();
  const std::byte* end = bytes.data() + bytes.size();
  const std::byte* at = bytes.data() - reinterpret_cast<std::uintptr_t>(bytes.data()) % page;
  while (at < end) {
    const std::size_t length = std::min<std::size_t>(end - at, pages.size() * page);
    if (mincore(const_cast<std::byte*>(at), length, pages.data()) != 0) return true;
    const auto asked = std::span(pages).first((length + page - 1) / page);
    if (std::ranges::any_of(asked, [](unsigned char state) { return state % 2 == 0; }))
      return false;
    at += length;
  }
  return true;
}

void bring_in(std::span<const std::byte> bytes) {
  const volatile std::byte* first = bytes.data();
  for (std::size_t at = 0; at < bytes.size() + page_bytes() - 1; at += page_bytes()) {
    [[maybe_unused]] const std::byte touched = first[std::min(at, bytes.size() - 1)];
  }
}

class HeldValues final : public ValueStore {
 public:
  HeldValues(const ArrowInput& input, std::span<const ArrowColumn> columns)
      : batches_(input.held()), columns_(columns.begin(), columns.end()) {
    for (const ArrowColumn& column : columns) {
      const ValueReader& reader = readers.emplace_back(input.field(column.number), column.role);
      ShapeSurvey& survey = shapes.emplace_back(reader.shape());
      if (std::ranges::count(reader.shape(), varying) == 0) continue;
      Shape shape = reader.shape();
      input.for_each_block({&column.number, 1}, [&](std::size_t, std::span<const ArrowRow> rows) {
        for (const ArrowRow& row : rows) {
          try {
            reader.read_shape(row[column.number], shape);
            survey.add(shape);
          } catch (const BadCell&) {  // NOLINT(bugprone-empty-catch): it is a bad example later.
          }
        }
      });
    }
  }

  std::size_t size() const override { return batches_->size(); }

  std::optional<SourceValue> read(std::size_t row, std::size_t place,
                                  const Fetch& fetch) const override {
    const ArrowColumn& column = columns_[place];
    const SourceValue value = readers[place].read((*batches_)[row][column.number], fetch.scratch());
    // Hugging Face maps its files into memory, so an image may still be on the disk.
    if (!column.holds_images() || value.is_path || value.bytes.empty()) return value;
    if (are_resident(value.bytes)) return value;
    if (!fetch.ask_to_wait()) return std::nullopt;
    bring_in(value.bytes);
    return value;
  }

 private:
  std::shared_ptr<const HeldBatches> batches_;
  std::vector<ArrowColumn> columns_;
};

/// The values lie row after row. Each is an int64 that says what it is, its shape, and its bytes.
class SpooledValues final : public ValueStore {
 public:
  SpooledValues(const ArrowInput& input, std::span<const ArrowColumn> columns) {
    std::vector<std::size_t> numbers;
    for (const ArrowColumn& column : columns) {
      shapes.emplace_back(readers.emplace_back(input.field(column.number), column.role).shape());
      numbers.push_back(column.number);
    }
    // The size is not known yet, so it is one that goes straight to a file.
    const auto spool = std::make_shared<Spool>(
        SpoolOptions{std::numeric_limits<std::uint64_t>::max(), 1, input.name(), "its rows"});
    Budget unlimited(std::numeric_limits<std::size_t>::max());
    Scratch scratch(unlimited, Use::scratch);
    std::vector<std::byte> pending;
    const auto flush = [&] {
      spool->append(pending);
      pending.clear();
    };
    input.for_each_block(numbers, [&](std::size_t, std::span<const ArrowRow> rows) {
      for (const ArrowRow& row : rows) {
        for (std::size_t place = 0; place < numbers.size(); ++place) {
          append(row, numbers[place], place, scratch, pending);
          starts_.push_back(spool->size() + pending.size());
        }
        scratch.reset();
        if (pending.size() >= 1_MiB) flush();
      }
    });
    flush();
    file_ = joining_short_reads(spool, 2 * spool->size() / std::max<std::size_t>(size(), 1));
  }

  std::size_t size() const override { return (starts_.size() - 1) / readers.size(); }

  std::optional<SourceValue> read(std::size_t row, std::size_t place,
                                  const Fetch& fetch) const override {
    const std::optional<Bytes> stored = fetch.read(*extent(row, place));
    if (!stored) return std::nullopt;
    const auto* head = reinterpret_cast<const std::int64_t*>(stored->data());
    const std::size_t rank = head[0] == fault ? 0 : readers[place].shape().size();
    const Bytes rest = stored->subspan((1 + rank) * sizeof *head);
    if (head[0] == fault) throw BadCell(std::string(rest.begin(), rest.end()));
    return SourceValue{std::as_bytes(rest), {head + 1, rank}, head[0] == path};
  }

  std::optional<Extent> extent(std::size_t row, std::size_t place) const override {
    const std::size_t value = row * readers.size() + place;
    return Extent{file_.get(), starts_[value], starts_[value + 1] - starts_[value]};
  }

 private:
  /// A `fault` has no shape, and its bytes are the cause.
  enum Content : std::int64_t { contents, path, fault };

  void append(const ArrowRow& row, std::size_t column, std::size_t place, Scratch& scratch,
              std::vector<std::byte>& out) {
    const auto put = [&](Content content, const SourceValue& value) {
      for (const std::span<const std::byte> part :
           {std::as_bytes(std::span(&content, 1)), std::as_bytes(value.shape), value.bytes}) {
        out.insert(out.end(), part.begin(), part.end());
      }
    };
    try {
      const SourceValue value = readers[place].read(row[column], scratch);
      shapes[place].add(value.shape);
      put(value.is_path ? path : contents, value);
    } catch (const BadCell& cause) {
      put(fault, {std::as_bytes(std::span(cause.what(), std::strlen(cause.what())))});
    }
  }

  std::shared_ptr<const ByteSource> file_;
  /// Where each value starts, and where the last ends.
  std::vector<std::uint64_t> starts_ = {0};
};

}  // namespace

std::shared_ptr<const ValueStore> store_values(const ArrowInput& input,
                                               std::span<const ArrowColumn> columns) {
  if (input.held() != nullptr) return std::make_shared<const HeldValues>(input, columns);
  return std::make_shared<const SpooledValues>(input, columns);
}

}  // namespace headrace::detail
