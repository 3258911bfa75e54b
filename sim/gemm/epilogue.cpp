#include "wavemma/sim/gemm/epilogue.h"

#include <cmath>

#include "wavemma/sim/arithmetic/exact_sum.h"

namespace wavemma {
namespace {

template <class T>
using Bits = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;

template <class T>
T value_of(Code code) {
  return std::bit_cast<T>(static_cast<Bits<T>>(code));
}
template <class T>
Code code_of(T value) {
  return std::bit_cast<Bits<T>>(value);
}

/// A NaN keeps the high bits of its payload between IEEE formats, as it does in a conversion instruction.
Code convert(const Format& from, const Format& to, Code code, EncodeOptions options = {}) {
  if (&from == &to || from == to) return code;
  const Number value = decode(from, code);
  const Code converted = encode(to, value, options);
  if (!value.is_nan() || !from.has_infinity() || !to.has_infinity()) return converted;
  const Code payload = code << (64 - from.fraction_bits - from.ignored_bits);
  return converted | payload >> (64 - to.fraction_bits) << to.ignored_bits;
}

template <class T>
void add_all(const Format& format, CodeArray& sums, const CodeArray& more) {
  for (std::size_t at = 0; at < sums.size(); ++at) {
    const T sum = value_of<T>(sums.get(at)) + value_of<T>(more.get(at));
    // Which NaN the host gives depends on the CPU and the compiler.
    sums.set(at, std::isnan(sum) ? add_codes(format, sums.get(at), more.get(at)) : code_of(sum));
  }
}

}  // namespace

const Format& working_format(const Format& accumulator) {
  if (accumulator.is_integer()) return kI32;
  return accumulator.width() == 64 ? kF64 : kF32;
}

void widen(const Format& format, CodeArray& codes) {
  if (format == working_format(format)) return;
  for (std::size_t at = 0; at < codes.size(); ++at) codes.set(at, convert(format, kF32, codes.get(at)));
}

void add_into(const Format& format, CodeArray& sums, const CodeArray& more) {
  (format == kF32 ? add_all<float> : format == kF64 ? add_all<double> : add_all<std::uint32_t>)(format, sums, more);
}

Finisher::Finisher(const Epilogue& epilogue, const Format& sum_format, const Format& d_format, const MatrixView& c)
    : epilogue_(epilogue),
      sum_format_(sum_format),
      working_(working_format(sum_format)),
      d_format_(d_format),
      c_(epilogue.c_entry == CEntry::kAfter && epilogue.beta != 0 ? c : MatrixView{}),
      alpha_(encode(working_, epilogue.alpha)),
      beta_(encode(working_, epilogue.beta)),
      computes_(epilogue.alpha != 1 || c_.present()) {}

template <class T>
Code Finisher::scale_and_add(Code sum, Code c) const {
  const T alpha = value_of<T>(alpha_);
  const T scaled_c = value_of<T>(beta_) * value_of<T>(c);
  T result = alpha * value_of<T>(sum);
  if (c_.present()) result += scaled_c;
  if constexpr (std::is_floating_point_v<T>) {
    if (c_.present() && epilogue_.fused) result = std::fma(alpha, value_of<T>(sum), scaled_c);
    if (std::isnan(result)) return nan_result(working_, sum, c);
  }
  return code_of(result);
}

Code Finisher::finish(Code sum, Index row, Index col) const {
  if (!computes_) return convert(sum_format_, d_format_, sum, epilogue_.rounding);
  sum = convert(sum_format_, working_, sum);
  const Code c = c_.present() ? convert(*c_.format, working_, c_.at(row, col)) : 0;
  if (working_.is_integer()) {
    sum = scale_and_add<std::uint32_t>(sum, c);
  } else {
    sum = working_.width() == 64 ? scale_and_add<double>(sum, c) : scale_and_add<float>(sum, c);
  }
  return convert(working_, d_format_, sum, epilogue_.rounding);
}

}  // namespace wavemma
