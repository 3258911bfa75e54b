// Checking that something is refused, and why.
#pragma once

#include <gmock/gmock.h>

#include "wavemma/isa/error.h"

/// Expects the expression to throw wavemma::Error with `text` in its message.
#define EXPECT_REFUSED(expression, text) \
  EXPECT_THAT([&] { static_cast<void>(expression); }, testing::ThrowsMessage<wavemma::Error>(testing::HasSubstr(text)))
