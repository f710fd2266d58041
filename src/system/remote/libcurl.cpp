#include "src/system/remote/libcurl.h"

#include <mutex>

#include <pthread.h>

#include "src/base/core/fail.h"
#include "src/system/threads/fork_lock.h"

namespace headrace::detail {
namespace {

/// With the usual kind, hundreds of readers would never let `fork` in.
constexpr pthread_rwlock_t unlocked_for_fork = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
pthread_rwlock_t calls_into_curl = unlocked_for_fork;
pthread_once_t fork_handlers = PTHREAD_ONCE_INIT;

void add_fork_handlers() {
  pthread_atfork([] { pthread_rwlock_wrlock(&calls_into_curl); },
                 [] { pthread_rwlock_unlock(&calls_into_curl); },
                 [] {
                   // ThreadSanitizer sees only the first. The second forgets the parent's readers.
                   pthread_rwlock_unlock(&calls_into_curl);
                   calls_into_curl = unlocked_for_fork;
                 });
}

}  // namespace

Libcurl::Libcurl() : library({HEADRACE_CURL_SONAME, "reading a URL", "libcurl4"}) {
  const CURLcode code = global_init(CURL_GLOBAL_DEFAULT);
  if (code != CURLE_OK) fail<IoError>("cannot start libcurl: {}", easy_strerror(code));
  const curl_version_info_data* built = version_info(CURLVERSION_NOW);
  has_certificate_folder = built->age >= CURLVERSION_SEVENTH && built->capath != nullptr;
}

const Libcurl& libcurl() {
  // A child that was forked during the loading would wait for its end for ever.
  const std::lock_guard lock(ForkLock<Libcurl>::mutex());
  static const Libcurl& loaded = *new Libcurl;
  return loaded;
}

ForkDelay::ForkDelay() {
  pthread_once(&fork_handlers, add_fork_handlers);
  pthread_rwlock_rdlock(&calls_into_curl);
}

ForkDelay::~ForkDelay() {
  pthread_rwlock_unlock(&calls_into_curl);
}

}  // namespace headrace::detail
