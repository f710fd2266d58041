#include "src/stream/reader.h"

#include "src/stream/kinds.h"

namespace headrace::detail {

Reader::Reader(std::size_t size, Schema schema, Account account)
    : size_(size), schema_(with_kinds(std::move(schema))), account_(std::move(account)) {}

Record Reader::fetch_whole(std::size_t index, std::size_t source, Scratch& scratch) const {
  const Fetch waiting(scratch, Fetch::Waiting::allowed);
  const Record record = fetch(index, source, waiting);
  const auto* unread = std::get_if<const UnreadImage*>(&record);
  return unread != nullptr ? (*unread)->read(Window::whole((*unread)->size), waiting) : record;
}

}  // namespace headrace::detail
