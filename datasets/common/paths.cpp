#include "headrace/paths.h"

#include "src/system/remote/location.h"
#include "src/system/remote/url.h"

namespace headrace {

bool is_remote(const std::filesystem::path& path) {
  return detail::is_url(path);
}

std::string shown_path(const std::filesystem::path& path) {
  return is_remote(path) ? detail::split_url(path.native()).without_secrets() : path.native();
}

}  // namespace headrace
