#include "wavemma/sim/gemm/result_writer.h"

#include <bit>
#include <cmath>
#include <cstring>

#include "wavemma/sim/conversion/loops.h"
#include "wavemma/sim/conversion/narrowing.h"
#include "wavemma/sim/gemm/epilogue.h"

namespace wavemma {
namespace {

/// nan_result where the result is NaN, without a branch.
template <class Word>
Word with_chosen_nan(Word result, Word sum, Word c) {
  using Bits = Narrowing<Word>;
  const auto is_nan = [](Word word) { return Bits::sign_mask(Bits::kInfinity - (word & Bits::kMagnitudeMask)); };
  const Word source = Bits::select(is_nan(sum), sum, Bits::select(is_nan(c), c, ~Bits::kMagnitudeMask));
  constexpr Word kQuiet = Bits::kFrom.nan();
  return Bits::select(is_nan(result), source | kQuiet, result);
}

}  // namespace

ResultWriter::ResultWriter(const Epilogue& epilogue, const Format& sum_format, const Format& d_format,
                           const MatrixView& c)
    : epilogue_(epilogue),
      sum_format_(sum_format),
      working_(working_format(sum_format)),
      d_format_(d_format),
      c_(epilogue.c_entry == CEntry::kAfter && epilogue.beta != 0 ? c : MatrixView{}),
      word_bytes_(working_.storage_bytes()) {}

void ResultWriter::add(const std::uint32_t* sums, Index row, std::span<const Index> cols, std::byte* out,
                       Index stride) {
  const Index count = std::ssize(cols);
  if (count_ + count > kCapacity || run_count_ == runs_.size()) flush();
  std::memcpy(&sums_[count_ * word_bytes_], sums, count * word_bytes_);
  if (c_.present()) {
    with_storage_type(*c_.format, [&, c = c_, first = count_]<class T>(T) {
      for (Index i = 0; i < count; ++i) {
        store_entry(c_codes_.data(), first + i, load_entry<T>(c.data, row * c.row_stride + cols[i] * c.col_stride));
      }
    });
  }
  runs_[run_count_++] = {out, stride, count};
  count_ += count;
}

template <class T>
void ResultWriter::scale_and_add(const std::byte* sums, const std::byte* c, std::byte* out) const {
  using Word = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;
  const auto alpha = std::bit_cast<T>(static_cast<Word>(encode(working_, epilogue_.alpha)));
  const auto beta = std::bit_cast<T>(static_cast<Word>(encode(working_, epilogue_.beta)));
  const auto apply = [&](auto formula) {
    vectorised_copy([=, count = count_] {
      for (Index i = 0; i < count; ++i) {
        auto result = std::bit_cast<Word>(formula(load_entry<T>(sums, i), load_entry<T>(c, i)));
        if constexpr (std::is_floating_point_v<T>) {
          result = with_chosen_nan(result, load_entry<Word>(sums, i), load_entry<Word>(c, i));
        }
        store_entry(out, i, result);
      }
    });
  };
  if (!c_.present()) return apply([=](T sum, T /*zero*/) -> T { return alpha * sum; });
  if constexpr (std::is_floating_point_v<T>) {
    if (epilogue_.fused) return apply([=](T sum, T addend) { return std::fma(alpha, sum, beta * addend); });
  }
  apply([=](T sum, T addend) -> T { return alpha * sum + beta * addend; });
}

void ResultWriter::flush() {
  const auto convert = [&](const Format& from, const Buffer& codes, Index stride, const Format& to, Buffer& out,
                           EncodeOptions options = {}) {
    Converter(from, to, options, NonFinite::kAsInstruction)(codes.data(), stride, count_, out.data());
  };
  const Index sum_stride = word_bytes_ / sum_format_.storage_bytes();
  Buffer elements;
  if (epilogue_.alpha == 1 && !c_.present()) {
    convert(sum_format_, sums_, sum_stride, d_format_, elements, epilogue_.rounding);
  } else {
    Buffer sums;
    Buffer c;
    convert(sum_format_, sums_, sum_stride, working_, sums);
    c_.present() ? convert(*c_.format, c_codes_, 1, working_, c) : (void)std::memset(c.data(), 0, count_ * word_bytes_);
    const auto compute = working_.is_integer() ? &ResultWriter::scale_and_add<std::uint32_t>
                         : word_bytes_ == 8    ? &ResultWriter::scale_and_add<double>
                                               : &ResultWriter::scale_and_add<float>;
    (this->*compute)(sums.data(), c.data(), sums_.data());
    convert(working_, sums_, 1, d_format_, elements, epilogue_.rounding);
  }
  with_storage_type(d_format_, [&]<class T>(T) {
    const std::byte* next = elements.data();
    for (const Run run : std::span(runs_).first(run_count_)) {
      if (run.stride == 1) {
        std::memcpy(run.out, next, run.count * sizeof(T));
      } else {
        for (Index i = 0; i < run.count; ++i) store_entry(run.out, i * run.stride, load_entry<T>(next, i));
      }
      next += run.count * sizeof(T);
    }
  });
  count_ = 0;
  run_count_ = 0;
}

}  // namespace wavemma
