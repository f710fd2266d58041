#include "src/system/remote/location.h"

#include <string_view>

namespace headrace::detail {

bool is_url(const std::filesystem::path& path) {
  const std::string_view text = path.native();
  const std::size_t end =
      text.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+-.");
  return end > 0 && end != std::string_view::npos && text.substr(end).starts_with("://");
}

Location locate(const std::filesystem::path& path, std::shared_ptr<const Storage> storage) {
  return {path, storage ? std::move(storage) : local_storage()};
}

}  // namespace headrace::detail
