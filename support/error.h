#pragma once

#include <stdexcept>

namespace wavemma {

/// Bad input or a refused request. The message names the input and says what would be accepted.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// An optional part is absent: LLVM, clang or a GPU. The message says what to install.
class MissingPart : public Error {
 public:
  using Error::Error;
};

}  // namespace wavemma
