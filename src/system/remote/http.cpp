#include "src/system/remote/http.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <exception>
#include <system_error>

#include <sys/socket.h>

#include "src/base/core/fail.h"
#include "src/base/core/strings.h"
#include "src/system/machine/stopwatch.h"
#include "src/system/remote/connections.h"
#include "src/system/threads/cancellation.h"

namespace headrace::detail {
namespace {

/// Large enough for few system calls, and small enough to be in the cache when it is copied out.
constexpr long receive_buffer_bytes = 256 << 10;
constexpr std::size_t longest_error_body = 64 << 10;
constexpr int milliseconds_between_checks = 50;

void note_header(std::string_view line, HttpReply& reply) {
  const std::size_t colon = line.find(':');
  if (colon == std::string_view::npos) return;
  const std::string name = lower_case(line.substr(0, colon));
  const std::string_view value = without_spaces(line.substr(colon + 1));
  if (name == "etag") reply.etag = value;
  if (name == "last-modified") reply.last_modified = value;
  if (name == "content-length") reply.content_length = value;
  if (name == "content-range") reply.content_range = value;
  if (name == "content-encoding") reply.content_encoding = lower_case(value);
  if (name == "x-amz-bucket-region") reply.bucket_region = value;
}

/// So that no program which the host starts holds the connection open.
curl_socket_t open_private_socket(void* /*context*/, curlsocktype /*use*/, curl_sockaddr* address) {
  return socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
}

/// It runs on the calling thread, in steps between which it can be cancelled.
class HttpTransfer {
 public:
  HttpTransfer(const HttpRequest& request, ReplyReader& reader)
      : request_(request), reader_(reader), connection_(borrow_connection(request.url.origin())) {}
  HttpTransfer(const HttpTransfer&) = delete;
  HttpTransfer& operator=(const HttpTransfer&) = delete;

  /// libcurl closes a socket whose reply is unfinished.
  ~HttpTransfer() {
    const ForkDelay delay;
    curl_.multi_remove_handle(connection_->multi, connection_->easy);
    curl_.easy_reset(connection_->easy);
    curl_.slist_free_all(headers_);
  }

  HttpReply run() {
    set_request();
    set_transport();
    check(curl_.multi_add_handle(connection_->multi, connection_->easy));
    active_at_ = clock_seconds();
    while (advance()) {
      if (clock_seconds() - active_at_ > request_.stall_seconds) {
        reply_.failure = fmt::format("the server sent nothing for {} s", request_.stall_seconds);
        return std::move(reply_);
      }
      check(curl_.multi_poll(connection_->multi, nullptr, 0, milliseconds_between_checks, nullptr));
      check_for_cancellation();
    }
    if (thrown_) std::rethrow_exception(thrown_);
    note_result();
    return std::move(reply_);
  }

 private:
  template <typename Value>
  void set(CURLoption option, Value value) const {
    curl_.easy_setopt(connection_->easy, option, value);
  }

  template <typename Value>
  Value ask(CURLINFO question) const {
    Value answer{};
    curl_.easy_getinfo(connection_->easy, question, &answer);
    return answer;
  }

  void check(CURLMcode code) const {
    if (code == CURLM_OK) return;
    fail<IoError>("{}: libcurl failed with code {}", connection_->origin, static_cast<int>(code));
  }

  void set_request() {
    const Url& url = request_.url;
    // What is escaped already stays so, and a space or another script's letter becomes so.
    const std::string target = percent_encoded(url.path + url.query, "%/?:@!$&'()*+,;=[]");
    set(CURLOPT_URL, (url.origin() + target).c_str());
    set(CURLOPT_PATH_AS_IS, 1L);
    if (!url.user.empty()) {
      const std::size_t colon = url.user.find(':');
      const std::string password = colon == std::string::npos ? "" : url.user.substr(colon + 1);
      set(CURLOPT_USERNAME, percent_decoded(url.user.substr(0, colon)).c_str());
      set(CURLOPT_PASSWORD, percent_decoded(password).c_str());
    }
    for (const std::string& header : request_.headers) add_header(header.c_str());
    add_header("Accept-Encoding: identity");
    add_header("User-Agent: headrace");
    set(CURLOPT_HTTPHEADER, headers_);
    set(CURLOPT_HEADERFUNCTION, &receive<&HttpTransfer::take_header>);
    set(CURLOPT_HEADERDATA, this);
    set(CURLOPT_WRITEFUNCTION, &receive<&HttpTransfer::take_body>);
    set(CURLOPT_WRITEDATA, this);
  }

  void add_header(const char* line) {
    curl_slist* longer = curl_.slist_append(headers_, line);
    if (longer == nullptr) throw std::bad_alloc();
    headers_ = longer;
  }

  void set_transport() {
    // With one request a connection, HTTP/2 would only add a copy.
    set(CURLOPT_HTTP_VERSION, static_cast<long>(CURL_HTTP_VERSION_1_1));
    set(CURLOPT_BUFFERSIZE, receive_buffer_bytes);
    set(CURLOPT_NOSIGNAL, 1L);
#if CURL_AT_LEAST_VERSION(7, 87, 0)
    // Without this, giving up a request waits for its thread that looks up the host's name.
    set(CURLOPT_QUICK_EXIT, 1L);
#endif
    set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    set(CURLOPT_OPENSOCKETFUNCTION, &open_private_socket);
    set(CURLOPT_ERRORBUFFER, explanation_.data());
    const char* const none = nullptr;
    if (!request_.ca_bundle.empty()) {
      set(CURLOPT_CAINFO, request_.ca_bundle.c_str());
      set(CURLOPT_CAPATH, none);
    } else if (curl_.has_certificate_folder) {
      // The system's bundle has the same ones, and each connection would parse them all.
      set(CURLOPT_CAINFO, none);
    }
  }

  /// False once the transfer is over.
  bool advance() {
    const ForkDelay delay;
    int running = 0;
    check(curl_.multi_perform(connection_->multi, &running));
    return running > 0;
  }

  /// No exception may pass through libcurl.
  template <bool (HttpTransfer::*take)(std::string_view)>
  static std::size_t receive(char* bytes, std::size_t /*one*/, std::size_t count, void* context) {
    auto& self = *static_cast<HttpTransfer*>(context);
    try {
      if ((self.*take)({bytes, count})) return count;
    } catch (...) {
      self.thrown_ = std::current_exception();
    }
    self.was_ended_ = true;
    return count + 1;
  }

  bool take_header(std::string_view line) {
    if (reply_.status != 0) return true;  // It is a trailer.
    if (!without_spaces(line).empty()) {
      note_header(line, reply_);
      return true;
    }
    const auto status = ask<long>(CURLINFO_RESPONSE_CODE);
    if (status < 200) {
      reply_ = {};
      return true;
    }
    reply_.status = static_cast<int>(status);
    active_at_ = clock_seconds();
    return !reply_.is_success() || reader_.begin(reply_);
  }

  bool take_body(std::string_view bytes) {
    if (!reply_.is_success()) reply_.error_body += bytes;
    const bool wants_more =
        reply_.is_success() ? reader_.take(bytes) : reply_.error_body.size() < longest_error_body;
    active_at_ = clock_seconds();
    return wants_more;
  }

  void note_result() {
    int left = 0;
    const CURLMsg* message = curl_.multi_info_read(connection_->multi, &left);
    const CURLcode code = message != nullptr ? message->data.result : CURLE_GOT_NOTHING;
    if (const char* location = ask<char*>(CURLINFO_REDIRECT_URL)) reply_.location = location;
    reply_.retry_after_seconds = static_cast<double>(ask<curl_off_t>(CURLINFO_RETRY_AFTER));
    if (code != CURLE_OK && !was_ended_) note_failure(code);
    if (code == CURLE_OK && reply_.status == 0) note_failure(CURLE_GOT_NOTHING);
  }

  void note_failure(CURLcode code) {
    // Other explanations may quote a URL, such as a proxy's with its password.
    if (code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE) {
      reply_.failure = fmt::format("{}; set AWS_CA_BUNDLE to a file of the certificates to trust",
                                   explanation_.data());
      reply_.is_failure_certain = true;
      return;
    }
    reply_.failure = curl_.easy_strerror(code);
    reply_.is_failure_certain = code == CURLE_URL_MALFORMAT || code == CURLE_UNSUPPORTED_PROTOCOL;
    const auto cause = static_cast<int>(ask<long>(CURLINFO_OS_ERRNO));
    if (code == CURLE_COULDNT_CONNECT && cause != 0) {
      reply_.failure += ": " + std::generic_category().message(cause);
    }
  }

  const HttpRequest& request_;
  ReplyReader& reader_;
  BorrowedConnection connection_;
  const Libcurl& curl_ = connection_->curl;
  curl_slist* headers_ = nullptr;
  std::array<char, CURL_ERROR_SIZE> explanation_{};
  HttpReply reply_;
  double active_at_ = 0;
  /// Whether this side ended the reply, which libcurl calls a failure.
  bool was_ended_ = false;
  std::exception_ptr thrown_;
};

}  // namespace

HttpReply http_get(const HttpRequest& request, ReplyReader& reader) {
  check_for_cancellation();
  return HttpTransfer(request, reader).run();
}

std::optional<std::uint64_t> decimal_number(std::string_view text) {
  std::int64_t number = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || stop != text.data() + text.size() || number < 0) return std::nullopt;
  return number;
}

}  // namespace headrace::detail
