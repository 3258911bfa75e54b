// The last error, and the names of errors.
#include <utility>

#include "tools/hip/runtime/runtime.h"

using namespace wavemma::hip;

namespace {

struct ErrorRow {
  hipError_t code;
  const char* name;
  const char* text;
};

const ErrorRow* row_of_error(hipError_t error) {
#define WAVEMMA_ROW(name, value, text) ErrorRow{name, #name, text},
  static constexpr std::array kRows{WAVEMMA_HIP_ERRORS(WAVEMMA_ROW)};
#undef WAVEMMA_ROW
  for (const ErrorRow& row : kRows) {
    if (row.code == error) return &row;
  }
  return nullptr;
}

}  // namespace

// As in ROCm 7, a call that succeeds leaves the last error as it is.
hipError_t hipGetLastError() { return std::exchange(this_thread().last_error, hipSuccess); }
hipError_t hipExtGetLastError() { return hipGetLastError(); }
hipError_t hipPeekAtLastError() { return this_thread().last_error; }

const char* hipGetErrorName(hipError_t error) {
  return row_of_error(row_of_error(error) != nullptr ? error : hipErrorUnknown)->name;
}

const char* hipGetErrorString(hipError_t error) {
  return row_of_error(row_of_error(error) != nullptr ? error : hipErrorUnknown)->text;
}

hipError_t hipDrvGetErrorName(hipError_t error, const char** name) {
  return api([&](Runtime&) { at(name) = at(row_of_error(error)).name; });
}

hipError_t hipDrvGetErrorString(hipError_t error, const char** text) {
  return api([&](Runtime&) { at(text) = at(row_of_error(error)).text; });
}
