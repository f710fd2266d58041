#pragma once

#include <string>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "headrace/error.h"

namespace headrace::testing {

using ::testing::HasSubstr;

/// The message of the `Exception` that `action` throws; throwing none fails the test.
template <typename Exception, typename Action>
std::string message_of(const Action& action) {
  try {
    action();
  } catch (const Exception& error) {
    return error.what();
  }
  ADD_FAILURE() << "nothing was thrown";
  return {};
}

}  // namespace headrace::testing

/// Expects the statement to throw an `Exception` whose message contains `text`.
#define EXPECT_ERROR(Exception, text, ...)                                      \
  EXPECT_THAT(::headrace::testing::message_of<Exception>([&] { __VA_ARGS__; }), \
              ::testing::HasSubstr(text))
