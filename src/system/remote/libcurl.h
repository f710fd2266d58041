#pragma once

#include <curl/curl.h>

#include "src/system/files/shared_library.h"

namespace headrace::detail {

/// The functions of libcurl that are used. It brings thirty more libraries.
struct Libcurl {
  Libcurl();

  SharedLibrary library;

// NOLINTBEGIN(bugprone-macro-parentheses)
#define HEADRACE_SYMBOL(name) \
  decltype(&::curl_##name) name = library.find<decltype(::curl_##name)>("curl_" #name)
  // NOLINTEND(bugprone-macro-parentheses)
  HEADRACE_SYMBOL(easy_cleanup);
  HEADRACE_SYMBOL(easy_getinfo);
  HEADRACE_SYMBOL(easy_init);
  HEADRACE_SYMBOL(easy_reset);
  HEADRACE_SYMBOL(easy_setopt);
  HEADRACE_SYMBOL(easy_strerror);
  HEADRACE_SYMBOL(global_init);
  HEADRACE_SYMBOL(multi_add_handle);
  HEADRACE_SYMBOL(multi_cleanup);
  HEADRACE_SYMBOL(multi_info_read);
  HEADRACE_SYMBOL(multi_init);
  HEADRACE_SYMBOL(multi_perform);
  HEADRACE_SYMBOL(multi_remove_handle);
  HEADRACE_SYMBOL(multi_setopt);
  HEADRACE_SYMBOL(slist_append);
  HEADRACE_SYMBOL(slist_free_all);
  HEADRACE_SYMBOL(version_info);
#undef HEADRACE_SYMBOL

  /// Red Hat 8's libcurl has only the second, which returns at once while it has no socket.
  decltype(&::curl_multi_poll) multi_poll = library.find<decltype(::curl_multi_poll)>(
      library.has("curl_multi_poll") ? "curl_multi_poll" : "curl_multi_wait");

  /// Whether it was built to look for certificates in a folder, where it reads only those it needs.
  bool has_certificate_folder = false;
};

/// Loads it on first use. Not to be called under a `ForkDelay`.
const Libcurl& libcurl();

/// `fork` waits while any thread has one. libcurl's TLS library takes locks of its own, which a
/// child must not inherit as held. Hold it only around calls that do not wait, and never twice.
class ForkDelay {
 public:
  ForkDelay();
  ForkDelay(const ForkDelay&) = delete;
  ForkDelay& operator=(const ForkDelay&) = delete;
  ~ForkDelay();
};

}  // namespace headrace::detail
