#include "wavemma/sim/conversion/converter.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "wavemma/sim/conversion/loops.h"
#include "wavemma/sim/conversion/narrowing.h"
#include "wavemma/sim/vector/float_environment.h"

namespace wavemma {
namespace {

/// Each stage takes this many codes at a time, so that they stay in the first-level cache.
constexpr Index kStageLength = 512;
template <class T>
using Stage = std::array<T, kStageLength>;

template <class T>
std::byte* bytes_of(Stage<T>& stage) {
  return reinterpret_cast<std::byte*>(stage.data());
}

/// out[i] = function(in[i]), for arrays that need not be aligned.
template <class In, class Function>
void transform_entries(const std::byte* in, Index count, std::byte* out, Function function) {
  vectorised_copy([=] {
    for (Index i = 0; i < count; ++i) store_entry(out, i, function(load_entry<In>(in, i)));
  });
}

/// To f32, from a narrower floating-point format that has a zero. A NaN turns quiet.
template <class From>
void widen_floats(const Format& from, bool keep_payload, const std::byte* codes, Index count, std::byte* out) {
  const int shift = kF32.fraction_bits - from.fraction_bits - from.ignored_bits;
  const std::uint32_t sign_bit = from.sign_bit();
  const std::uint32_t magnitude_mask = (from.code_mask() & ~from.sign_bit()) >> from.ignored_bits << from.ignored_bits;
  const std::uint32_t rebias = (kF32.bias - from.bias) << kF32.fraction_bits;
  // With f32's exponents, a subnormal stays one, and needs only the shift.
  const std::int32_t least_normal = rebias == 0 ? 0 : 1 << from.fraction_bits;
  const float unit = rebias == 0 ? 0 : std::ldexp(1.0F, from.min_exponent() - from.fraction_bits);
  const std::int32_t largest = from.largest();
  const std::int32_t infinity = from.has_infinity() ? from.infinity() : 0;
  const std::uint32_t payload_mask = keep_payload && from.has_infinity() ? kF32.sign_bit() - 1 : 0;
  const std::uint32_t of_negative_zero = from.specials == Specials::kNanAtNegativeZero ? kF32.nan() : kF32.sign_bit();
  const std::uint32_t negative_zero = from.is_signed ? sign_bit : ~0U;
  transform_entries<From>(codes, count, out, [=](std::uint32_t code) -> std::uint32_t {
    constexpr std::uint32_t kNan = kF32.nan();
    constexpr std::uint32_t kInfinity = kF32.infinity();
    const auto magnitude = static_cast<std::int32_t>(code & magnitude_mask);
    const std::uint32_t shifted = (code & magnitude_mask) << shift;
    const auto subnormal = std::bit_cast<std::uint32_t>(static_cast<float>(magnitude) * unit);
    const std::uint32_t finite = magnitude < least_normal ? subnormal : shifted + rebias;
    const std::uint32_t special = magnitude == infinity ? kInfinity : kNan | (shifted & payload_mask);
    const std::uint32_t word = (magnitude > largest ? special : finite) | ((code & sign_bit) != 0 ? 1U << 31 : 0);
    return code == negative_zero ? of_negative_zero : word;
  });
}

/// Returns false, having written nothing, unless every integer fits in i32.
template <class From, class Word>
bool widen_integers(const Format& from, const std::byte* codes, Index count, std::byte* out) {
  using Float = std::conditional_t<sizeof(Word) == 4, float, double>;
  if (from.width() + (from.is_signed ? 0 : 1) > 32) {
    const Code least = from.is_signed ? kI32.sign_bit() : 0;
    Code beyond = 0;
    for (Index i = 0; i < count; ++i) beyond |= load_entry<From>(codes, i) + least;
    if (beyond > kI32.largest() + least) return false;
  }
  const int unused = std::max(32 - from.width(), 0);
  const std::int32_t mask = from.is_signed ? -1 : static_cast<std::int32_t>(from.code_mask());
  transform_entries<From>(codes, count, out, [=](From code) {
    return static_cast<Float>(static_cast<std::int32_t>(static_cast<std::uint32_t>(code) << unused) >> unused & mask);
  });
  return true;
}

/// Adjacent codes to the carrier's, unless they have to go one by one.
template <class Word>
bool widen_codes(const Format& from, bool keep_payload, const std::byte* codes, Index count, std::byte* out) {
  return with_storage_type(from, [&]<class From>(From) {
    if (from.is_integer()) return widen_integers<From, Word>(from, codes, count, out);
    if constexpr (sizeof(From) < 8) {
      Stage<float> floats;
      widen_floats<From>(from, keep_payload, codes, count, sizeof(Word) == 4 ? out : bytes_of(floats));
      if (sizeof(Word) == 8) transform_entries<float>(bytes_of(floats), count, out, [](double x) { return x; });
    }
    return true;
  });
}

template <class Word>
struct Magnitudes {
  Word below_least = ~Word{0};  ///< One less than the least that is not zero.
  Word largest = 0;
};

template <class Word>
Magnitudes<Word> range_of(const std::byte* words, Index count) {
  return vectorised_copy([=] {
    Magnitudes<Word> range;
    for (Index i = 0; i < count; ++i) {
      const Word magnitude = load_entry<Word>(words, i) & Narrowing<Word>::kMagnitudeMask;
      range = {std::min<Word>(range.below_least, magnitude - 1), std::max(range.largest, magnitude)};
    }
    return range;
  });
}

/// Counts every overflow as saturated.
template <class Word, class Round>
Losses round_words(const std::byte* words, Index count, Word* codes, Round round) {
  return vectorised_copy([=] {
    Word changed = 0;
    Word overflowed = 0;
    Word zeroed = 0;
    for (Index i = 0; i < count; ++i) {
      const auto result = round(load_entry<Word>(words, i));
      codes[i] = result.code;
      changed += result.changed;
      overflowed += result.overflowed;
      zeroed += result.zeroed;
    }
    return Losses{static_cast<Index>(changed), static_cast<Index>(overflowed), static_cast<Index>(zeroed)};
  });
}

}  // namespace

Code Converter::operator()(Code code, Losses& losses) const {
  const bool as_instruction = non_finite_ == NonFinite::kAsInstruction;
  if (as_instruction && *from_ == *to_) return code;
  Number value = decode(*from_, code);
  EncodeOptions options = options_;
  if (!as_instruction && !value.is_finite()) {
    options.overflow = Overflow::kInfinity;
    if (!to_->has_nan()) value.kind = Number::Kind::kInfinity;
  }
  const Encoded encoded = encode_checked(*to_, value, options);
  losses.add(*to_, encoded);
  if (!as_instruction || !value.is_nan() || !from_->has_infinity() || !to_->has_infinity()) return encoded.code;
  const Code payload = code >> from_->ignored_bits << (64 - from_->fraction_bits);
  return encoded.code | payload >> (64 - to_->fraction_bits) << to_->ignored_bits;
}

Losses Converter::convert_singly(const std::byte* source, Index stride, Index count, std::byte* out) const {
  const MatrixView codes{from_, source, 1, count, 0, stride};
  Losses losses;
  with_storage_type(*to_, [&]<class To>(To) {
    for (Index i = 0; i < count; ++i) store_entry(out, i, static_cast<To>((*this)(codes.at(0, i), losses)));
  });
  return losses;
}

/// Replaces the codes and the counts that Narrowing gave infinities and NaNs by those of the scalar definition.
template <class Word>
void Converter::mend_non_finite(const std::byte* words, Index count, Word* codes, Losses& losses) const {
  using Rounder = Narrowing<Word>;
  const Converter scalar(kCarrier<Word>, *to_, options_, non_finite_);
  Losses of_infinity;
  Losses of_nan;
  const Word infinity = scalar(Rounder::kInfinity, of_infinity);
  const Word nan = scalar(kCarrier<Word>.nan(), of_nan);
  const Word sign_bit = to_->sign_bit();
  const bool keeps_payload = non_finite_ == NonFinite::kAsInstruction && to_->has_infinity();
  const Word payload_mask = keeps_payload ? (to_->sign_bit() - 1) >> to_->ignored_bits << to_->ignored_bits : 0;
  const int payload_shift = Rounder::kFrom.fraction_bits - to_->fraction_bits - to_->ignored_bits;
  const auto [infinities, nans] = vectorised_copy([=] {
    Word infinity_count = 0;
    Word nan_count = 0;
    for (Index i = 0; i < count; ++i) {
      const Word word = load_entry<Word>(words, i);
      const Word magnitude = word & Rounder::kMagnitudeMask;
      const Word is_finite = Rounder::sign_mask(magnitude - Rounder::kInfinity);
      const Word is_nan = Rounder::sign_mask(Rounder::kInfinity - magnitude);
      const Word special = Rounder::select(is_nan, nan | (word >> payload_shift & payload_mask), infinity);
      codes[i] = Rounder::select(is_finite, codes[i], special | (sign_bit & Rounder::sign_mask(word)));
      infinity_count += ~(is_finite | is_nan) & 1;
      nan_count += is_nan & 1;
    }
    return std::pair<Index, Index>(infinity_count, nan_count);
  });
  (Rounder::saturates(*to_, options_) ? losses.saturated : losses.not_finite) -= infinities + nans;
  losses.changed += infinities * (of_infinity.changed - 1) - nans;
  losses.saturated += infinities * of_infinity.saturated;
  losses.not_finite += infinities * of_infinity.not_finite;
}

template <class Word>
Losses Converter::convert_through(const std::byte* source, Index stride, Index count, std::byte* out) const {
  using Rounder = Narrowing<Word>;
  const Format& from = *from_;
  const Format& to = *to_;
  const bool as_instruction = non_finite_ == NonFinite::kAsInstruction;
  const bool widens = from != kCarrier<Word>;
  const bool narrows = !widens || to != kCarrier<Word>;
  const Rounder rounder(to, options_);
  // Data in a narrower format reaches its subnormals.
  const bool may_be_normal = !to.is_integer() && to.width() > 8;
  Stage<Code> adjacent;
  Stage<Word> widened;
  Stage<Word> codes;
  Losses total;
  for (Index first = 0; first < count; first += kStageLength) {
    const Index length = std::min(kStageLength, count - first);
    const std::byte* given = source + first * stride * from.storage_bytes();
    std::byte* const result = out + first * to.storage_bytes();
    if (stride != 1) {
      copy_codes({from_, given, 1, length, 0, stride}, bytes_of(adjacent));
      given = bytes_of(adjacent);
    }
    if (widens && !widen_codes<Word>(from, as_instruction, given, length, narrows ? bytes_of(widened) : result)) {
      total += convert_singly(given, 1, length, result);
      continue;
    }
    if (!narrows) continue;

    const std::byte* const words = widens ? bytes_of(widened) : given;
    const Magnitudes<Word> range = range_of<Word>(words, length);
    if (as_instruction && !to.has_nan() && range.largest > Rounder::kInfinity) {
      return convert_singly(given, 1, length, result);  // It throws.
    }
    Losses losses;
    if (may_be_normal && range.below_least >= rounder.least_normal() - 1 && range.largest <= rounder.largest_normal()) {
      losses = round_words(words, length, codes.data(), [=](Word word) { return rounder.round_normal(word); });
    } else if (to.is_integer()) {
      losses = round_words(words, length, codes.data(), [=](Word word) { return rounder.template round<true>(word); });
    } else {
      losses = round_words(words, length, codes.data(), [=](Word word) { return rounder.template round<false>(word); });
    }
    if (!Rounder::saturates(to, options_)) std::swap(losses.saturated, losses.not_finite);
    if (to.has_nan() && range.largest >= Rounder::kInfinity) mend_non_finite(words, length, codes.data(), losses);
    with_storage_type(to, [&]<class To>(To) {
      transform_entries<Word>(bytes_of(codes), length, result, [](Word code) { return static_cast<To>(code); });
    });
    total += losses;
  }
  return total;
}

Losses Converter::operator()(const std::byte* source, Index stride, Index count, std::byte* out) const {
  if (*from_ == *to_ && non_finite_ == NonFinite::kAsInstruction) {
    copy_codes({from_, source, 1, count, 0, stride}, out);
    return {};
  }
  if (!from_->has_zero || !Narrowing<std::uint64_t>::reaches(*to_)) return convert_singly(source, stride, count, out);
  const DefaultFloatEnvironment environment;
  return fits_f32(*from_) && Narrowing<std::uint32_t>::reaches(*to_)
             ? convert_through<std::uint32_t>(source, stride, count, out)
             : convert_through<std::uint64_t>(source, stride, count, out);
}

}  // namespace wavemma
