// Checking that something is refused, and why.
#pragma once

#include <gmock/gmock.h>

#include <string>

#include "wavemma/support/error.h"

/// Expects the expression to throw wavemma::Error with `text` in its message.
#define EXPECT_REFUSED(expression, text) \
  EXPECT_THAT([&] { static_cast<void>(expression); }, testing::ThrowsMessage<wavemma::Error>(testing::HasSubstr(text)))

namespace wavemma {

/// The message that the action throws, or "no error".
template <class Action>
std::string error_of(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace wavemma
