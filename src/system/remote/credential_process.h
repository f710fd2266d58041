#pragma once

#include <string>
#include <string_view>

#include "headrace/remote.h"

namespace headrace::detail {

/// Runs a profile's `credential_process`, which is killed if the wait is cancelled. Its standard
/// error is this process's. No `IoError` quotes the command or its output.
S3Credentials run_credential_process(const std::string& command);

/// Reads the JSON that such a command prints.
S3Credentials read_printed_credentials(std::string_view text);

}  // namespace headrace::detail
