#include "wavemma/sim/gemm/epilogue.h"

namespace wavemma {
namespace {

template <class T>
void add_all(const Format& format, CodeArray& sums, const CodeArray& more) {
  for (std::size_t at = 0; at < sums.size(); ++at) sums.set(at, add_native<T>(format, sums.get(at), more.get(at)));
}

}  // namespace

const Format& working_format(const Format& accumulator) {
  if (accumulator.is_integer()) return kI32;
  return accumulator.width() == 64 ? kF64 : kF32;
}

void widen(const Format& format, CodeArray& codes) {
  if (format == working_format(format)) return;
  for (std::size_t at = 0; at < codes.size(); ++at) codes.set(at, convert_code(format, kF32, codes.get(at)));
}

void add_into(const Format& format, CodeArray& sums, const CodeArray& more) {
  with_working_type(format, [&]<class T>(T) { add_all<T>(format, sums, more); });
}

EpilogueRule epilogue_rule(const Epilogue& epilogue, const Format& sum_format, const Format& d_format,
                           const Format* c_format) {
  const Format& working = working_format(sum_format);
  if (epilogue.c_entry != CEntry::kAfter || epilogue.beta == 0) c_format = nullptr;
  return {.sum_format = &sum_format,
          .working = &working,
          .c_format = c_format,
          .d_format = &d_format,
          .alpha = encode(working, epilogue.alpha),
          .beta = encode(working, epilogue.beta),
          .computes = epilogue.alpha != 1 || c_format != nullptr,
          .fused = epilogue.fused,
          .rounding = epilogue.rounding};
}

Finisher::Finisher(const Epilogue& epilogue, const Format& sum_format, const Format& d_format, const MatrixView& c)
    : rule_(epilogue_rule(epilogue, sum_format, d_format, c.format)), c_(c) {}

Code Finisher::finish(Code sum, Index row, Index col) const {
  return rule_.rounded(rule_.unrounded(sum, rule_.c_format != nullptr ? c_.at(row, col) : 0));
}

}  // namespace wavemma
