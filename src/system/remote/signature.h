#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "headrace/remote.h"
#include "src/system/remote/url.h"

namespace headrace::detail {

/// The headers that sign a GET to S3 by AWS's Signature Version 4. The URL's path and query must be
/// encoded already, and the query sorted. Debian 12's libcurl could sign, but gets such URLs wrong.
std::vector<std::string> signed_headers(const Url& url, const S3Credentials& credentials,
                                        const std::string& region,
                                        std::chrono::system_clock::time_point now);

}  // namespace headrace::detail
