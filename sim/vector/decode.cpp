// Turns a panel's codes into what the kernels read.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "wavemma/sim/vector/decode.cpp"
#include <hwy/foreach_target.h>

#include "wavemma/sim/vector/wide-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wavemma::HWY_NAMESPACE {
#if WAVEMMA_HAS_VECTORS
namespace {

constexpr std::int64_t kNanBits = 0x7fc00000;

/// The bits of a code's magnitude, with its fields where an f32 has them.
constexpr std::int64_t placed(const Format& format, Code code) {
  return static_cast<std::int64_t>(code >> format.ignored_bits) << (kF32.fraction_bits - format.fraction_bits);
}

/// The same for vectors. Every infinity and NaN is beyond the largest value.
HWY_INLINE Ints placed_magnitudes(const Format& format, Ints codes) {
  const Ints shifted = hn::ShiftLeftSame(codes, kF32.fraction_bits - format.fraction_bits - format.ignored_bits);
  const Ints magnitudes = hn::And(shifted, ints(placed(format, format.code_mask() & ~format.sign_bit())));
  if (format.specials != Specials::kNanAtNegativeZero) return magnitudes;
  return hn::IfThenElse(codes == ints(static_cast<std::int64_t>(format.nan())), ints(kNanBits), magnitudes);
}

/// The exponent fields of those, in place. Subnormals share that of the least normal numbers.
HWY_INLINE Ints nominal_fields(const Format& format, Ints magnitudes) {
  return hn::Max(hn::And(magnitudes, ints(kExponentMask)), ints(format.has_zero ? kBinade : 0));
}

/// Their values. Infinities and NaNs give anything unless `specials`.
HWY_INLINE Floats values_of(const Format& format, Ints magnitudes, bool specials) {
  if (format.exponent_bits == kF32.exponent_bits && format.has_zero) return as_floats(magnitudes);
  Floats values = as_floats(magnitudes + ints((kF32.bias - format.bias) * kBinade));
  if (format.has_zero) {
    // A subnormal now has a hidden bit too many, and half its weight. For a normal number this correction is larger.
    values = hn::Min(values, hn::MulSub(values, floats(2), as_floats(ints(power_bits(format.min_exponent())))));
  } else {
    values = hn::Max(values, floats(0x1p-127F));
  }
  if (!specials) return values;
  const Ints infinity = ints(format.has_infinity() ? placed(format, format.infinity()) : -1);
  const Ints special = hn::IfThenElse(magnitudes == infinity, ints(kExponentMask), ints(kNanBits));
  return as_floats(hn::IfThenElse(magnitudes > ints(placed(format, format.largest())), special, as_ints(values)));
}

/// The sign bit that the modifiers give the panel's factor in product p.
std::int64_t sign_flip(const Operation& op, const Panel& panel, int p) {
  return (panel.operand == Operand::kA ? op.signs.negates_a(p) : op.signs.negate_b) ? kSignBit : 0;
}

bool drops_signs(const Operation& op, const Panel& panel) {
  return panel.operand == Operand::kA ? op.signs.absolute_a : op.signs.absolute_b;
}

/// Collects a panel's Bounds, lane by lane.
class BoundsFinder {
 public:
  // Default member initializers would be compiled for no particular target.
  HWY_INLINE BoundsFinder()
      : largest_(ints(0)),

        least_less_one_(as_words(ints(-1))),
        highest_(ints(kZeroExponent)),
        lowest_(ints(-kZeroExponent)),
        special_(hn::FirstN(kInts, 0)),
        zeros_(special_) {}

  HWY_INLINE void add(Ints magnitudes) {
    largest_ = hn::Max(largest_, magnitudes);

    least_less_one_ = hn::Min(least_less_one_, as_words(magnitudes - ints(1)));  // A zero wraps round to the top.
  }

  /// Ends a run of values that share their scales. `idle` lanes count as zeros.
  HWY_INLINE void end_block(const Format& format, Ints scale_exponents, IntMask idle) {
    special_ = hn::Or(special_, largest_ > ints(placed(format, format.largest())));
    idle = hn::Or(idle, largest_ == ints(0));
    const auto exponents = [&](Ints magnitudes) WAVEMMA_INLINE {
      return hn::ShiftRight<23>(nominal_fields(format, magnitudes)) - ints(format.bias) + scale_exponents;
    };
    highest_ = hn::IfThenElse(idle, highest_, hn::Max(highest_, exponents(largest_)));
    lowest_ = hn::IfThenElse(idle, lowest_, hn::Min(lowest_, exponents(as_ints(least_less_one_) + ints(1))));
    largest_ = ints(0);
    least_less_one_ = as_words(ints(-1));
  }

  HWY_INLINE void add_zeros(IntMask lanes) { zeros_ = hn::Or(zeros_, lanes); }
  HWY_INLINE void add_specials(IntMask lanes) { special_ = hn::Or(special_, lanes); }

  [[nodiscard]] HWY_INLINE Bounds bounds(const Format& format, const Format& scale_format) const {
    const int highest = hn::GetLane(hn::MaxOfLanes(kInts, highest_));
    const int bottom = hn::GetLane(hn::MinOfLanes(kInts, lowest_)) - format.fraction_bits - scale_format.fraction_bits;
    return {.top = highest + (scale_format.fraction_bits == 0 ? 1 : 2),
            .bottom = bottom,
            .finite = hn::AllFalse(kInts, special_),
            .has_zeros = !hn::AllFalse(kInts, zeros_),
            .narrow = highest <= kLargestTermExponent && bottom >= kF32.min_exponent()};
  }

 private:
  Ints largest_;

  Words least_less_one_;
  Ints highest_;
  Ints lowest_;
  IntMask special_;
  IntMask zeros_;
};

/// Gives each 64-bit lane the wide terms of its own lane in each quarter.
constexpr std::array<std::int32_t, kLanes> kInterleaved = [] {
  std::array<std::int32_t, kLanes> from{};
  for (int lane = 0; lane < kLanes; ++lane) from[lane] = lane / 2 + lane % 2 * kWideLanes;
  return from;
}();

/// Packs terms that are in the upper halves of their lanes as Panel::terms has them.
class TermWriter {
 public:
  HWY_INLINE TermWriter(const Panel& panel, std::uint32_t* terms, std::size_t line, bool wide)
      : start_(terms + (panel.is_rows ? line : 0)),
        stride_(panel.is_rows ? kTileRows : kLanes),
        folds_(panel.is_rows && panel.folded),
        interleaves_(wide && !panel.is_rows),
        is_right_half_(!panel.is_rows && line != 0) {}

  HWY_INLINE void write(std::size_t k, Ints terms) const {
    if (interleaves_) terms = hn::TableLookupLanes(terms, hn::SetTableIndices(kInts, kInterleaved.data()));
    std::uint32_t* const place = start_ + k * stride_;
    const Words left = is_right_half_ ? as_words(load_codes(place)) : hn::ShiftRight<16>(as_words(terms));
    const Ints right = folds_ ? hn::ConcatUpperUpper(kInts, terms, terms) : terms;
    store_codes(hn::Or(hn::And(right, ints(0xffff0000)), hn::And(as_ints(left), ints(0xffff))), place);
  }

 private:
  std::uint32_t* start_;
  std::size_t stride_;
  bool folds_;
  bool interleaves_;
  bool is_right_half_;
};

/// The formats come by value, so that the compiler knows that no store changes them.
template <bool kWide, bool kScaled>
HWY_INLINE void decode_floats(const Operation& op, const Format format, const Format scale_format, const PanelForm form,
                              Panel& panel) {
  const std::size_t depth = panel.depth;
  const std::size_t block = kScaled ? op.instruction->scale_block : depth;
  const std::size_t lines = panel.lines;
  const std::size_t capacity = panel.capacity * lines;
  const std::uint32_t* const codes = panel.codes.words();
  float* const values = kWide ? nullptr : panel.values.allocated(capacity);
  double* const wide_values = kWide ? panel.wide_values.allocated(capacity) : nullptr;
  std::uint32_t* const all_signs = form == PanelForm::kSigned ? panel.signs.allocated(capacity) : nullptr;
  std::uint32_t* const all_terms = (kWide ? panel.wide_terms : panel.terms).allocated(capacity);

  const bool flushes =
      form == PanelForm::kFlushed || ((!kWide || form == PanelForm::kNudged) && format.bias == kF32.bias);
  const Ints least_kept = ints(flushes ? kBinade : 1);
  const Ints kept_signs = ints(drops_signs(op, panel) ? 0 : kSignBit);
  const std::array flips{ints(sign_flip(op, panel, 0)), ints(sign_flip(op, panel, 1))};
  const int term_of_one =
      form == PanelForm::kPaired ? (kPairedTermOfOne + (panel.is_rows ? 1 : 0)) * kTermBinade : kTermOfOne;
  BoundsFinder finder;

  for (std::size_t line = 0; line < (panel.folded ? kTileRows : lines); line += kLanes) {
    const TermWriter terms(panel, all_terms, line, kWide);
    for (std::size_t first = 0; first < depth; first += block) {
      Floats scales = floats(1);
      Ints scale_exponents = ints(0);
      IntMask zero_scale = hn::FirstN(kInts, 0);
      if constexpr (kScaled) {
        const Ints scale_codes = load_codes(panel.scales.words(first / block * lines + line));
        const Ints magnitudes = placed_magnitudes(scale_format, scale_codes);
        const Ints scale_signs = hn::And(hn::ShiftLeft<24>(scale_codes), ints(scale_format.is_signed ? kSignBit : 0));
        scales = hn::Or(values_of(scale_format, magnitudes, true), as_floats(scale_signs));
        scale_exponents = hn::ShiftRight<23>(nominal_fields(scale_format, magnitudes)) - ints(scale_format.bias);
        zero_scale = hn::RebindMask(kInts, scales == floats(0));
        finder.add_specials(hn::RebindMask(kInts, hn::IsNaN(scales)));
      }
      const Ints offsets = scale_exponents - ints(format.bias);
      const Ints term_base = kWide ? ints(kWideTermOfOne << 16) + hn::ShiftLeft<20>(offsets)
                                   : ints(term_of_one << 16) - hn::ShiftLeft<23>(offsets);
      Ints earlier = ints(0);

      const auto decode_k = [&](std::size_t k, bool odd) WAVEMMA_INLINE {
        const std::size_t at = k * lines + line;
        const Ints code = load_codes(codes + at);
        const Ints magnitudes = placed_magnitudes(format, code);
        const Floats sign =
            as_floats(hn::Xor(hn::And(hn::ShiftLeftSame(code, 32 - format.width()), kept_signs), flips[odd ? 1 : 0]));

        const Floats value = values_of(format, magnitudes, kWide || form == PanelForm::kFlushed);
        const IntMask zero = kScaled ? hn::Or(magnitudes < least_kept, zero_scale) : magnitudes < least_kept;
        const Ints fields = nominal_fields(format, magnitudes);
        finder.add(magnitudes);
        if constexpr (kWide) finder.add_zeros(zero);

        if constexpr (kWide) {
          const Floats kept = hn::Or(flushes ? hn::IfThenZeroElse(hn::RebindMask(kFloats, zero), value) : value, sign);
          unroll<2>([&](int part) WAVEMMA_INLINE {
            Doubles wide = kScaled ? widen(kept, part) * widen(scales, part) : widen(kept, part);
            if (form == PanelForm::kSigned || form == PanelForm::kNudged) wide = nudged(wide);
            hn::Store(wide, kDoubles, wide_values + at + part * kWideLanes);
          });
          Ints term = hn::IfThenElse(zero, ints((kWideTermOfOne + kZeroExponent * kWideTermBinade) << 16),
                                     term_base + hn::ShiftRight<3>(fields));
          if (form == PanelForm::kSigned) {
            const Words negative = as_words(kScaled ? hn::And(hn::Xor(sign, scales), hn::SignBit(kFloats)) : sign);
            term = hn::Or(term, as_ints(hn::ShiftRight<15>(negative)));
            const int place = k % 4 + k % kSignsInWord / 4 * 8;
            earlier = hn::Or(place == 0 ? ints(0) : earlier, as_ints(hn::ShiftRightSame(negative, 15 - place)));
            if (k % 4 == 3) TermWriter(panel, all_signs, line, true).write(k / kSignsInWord, earlier);
          }
          terms.write(k, term);
        } else if (form == PanelForm::kFlushed) {
          hn::Store(hn::IfThenZeroElse(hn::RebindMask(kFloats, zero), hn::Or(value, sign)), kFloats, values + at);
        } else {
          const Floats kept = hn::Or(flushes ? hn::IfThenZeroElse(hn::RebindMask(kFloats, zero), value) : value, sign);
          hn::Store(kScaled ? kept * scales : kept, kFloats, values + at);
          const Ints term = term_base - fields;
          if (form == PanelForm::kNarrow) {
            terms.write(k, hn::IfThenElse(zero, ints(-1), term));
          } else {
            const Ints paired = hn::IfThenElse(zero, ints(0xff000000), term + term);
            if (odd) terms.write(k - 1, hn::Or(paired, as_ints(hn::ShiftRight<8>(as_words(earlier)))));
            earlier = paired;
          }
        }
      };
      for (std::size_t k = first, end = first + block; k < end; k += 2) {
        decode_k(k, false);
        if (k + 1 < end) decode_k(k + 1, true);
      }
      finder.end_block(format, scale_exponents, zero_scale);
    }
  }
  panel.bounds = finder.bounds(format, scale_format);
}

template <bool kWide>
void decode_floats(const Operation& op, PanelForm form, Panel& panel) {
  const bool is_a = panel.operand == Operand::kA;
  const Format& format = is_a ? *op.a : *op.b;
  if (op.instruction->scaled())
    return decode_floats<kWide, true>(op, format, is_a ? *op.scale_a : *op.scale_b, form, panel);
  // The commonest formats and forms get loops with constant shifts, and without branches.
  constexpr PanelForm kCommonest = kWide ? PanelForm::kWide : PanelForm::kPaired;
  if (&format == &kF16 && form == kCommonest) return decode_floats<kWide, false>(op, kF16, kE8m0, kCommonest, panel);
  if (&format == &kBf16 && form == kCommonest) return decode_floats<kWide, false>(op, kBf16, kE8m0, kCommonest, panel);
  if (&format == &kF16) return decode_floats<kWide, false>(op, kF16, kE8m0, form, panel);
  if (&format == &kBf16) return decode_floats<kWide, false>(op, kBf16, kE8m0, form, panel);
  decode_floats<kWide, false>(op, format, kE8m0, form, panel);
}

void decode_integers(const Format& format, Panel& panel) {
  const Ints sign_bit = ints(static_cast<std::int64_t>(format.sign_bit()));
  const std::size_t lines = panel.lines;
  const std::uint32_t* const codes = panel.codes.words();
  const std::uint32_t* const index = panel.index.empty() ? nullptr : panel.index.words();
  std::uint32_t* const pairs = panel.terms.allocated(panel.capacity * lines);
  const auto low_half = [&](std::size_t at) WAVEMMA_INLINE {
    return hn::And(hn::Xor(load_codes(codes + at), sign_bit) - sign_bit, ints(0xffff));
  };
  for (std::size_t k = 0, depth = panel.depth; k < depth; k += 2) {
    for (std::size_t line = 0; line < lines; line += kLanes) {
      const std::size_t at = k * lines + line;
      if (index == nullptr) {
        store_codes(hn::Or(low_half(at), hn::ShiftLeft<16>(low_half(at + lines))), pairs + k / 2 * lines + line);
        continue;
      }
      // Two stored values may have one position, and are then added.
      std::array dense{halves(0), halves(0)};
      for (const std::size_t stored : {at, at + lines}) {
        const Ints position = load_codes(index + stored);
        const Ints value = low_half(stored) << hn::ShiftLeft<4>(hn::And(position, ints(1)));
        dense[0] = dense[0] + as_halves(hn::IfThenElseZero(position < ints(2), value));
        dense[1] = dense[1] + as_halves(hn::IfThenZeroElse(position < ints(2), value));
      }
      store_codes(as_ints(dense[0]), pairs + at);
      store_codes(as_ints(dense[1]), pairs + at + lines);
    }
  }
}

template <class D>
void copy_codes(D d, const Operation& op, const Panel& panel, hn::TFromD<D>* values) {
  const auto dropped = drops_signs(op, panel) ? hn::SignBit(d) : hn::Zero(d);
  for (int k = 0; k < panel.depth; ++k) {
    const auto sign = sign_flip(op, panel, k) != 0 ? hn::SignBit(d) : hn::Zero(d);
    for (int at = k * panel.lines; at < (k + 1) * panel.lines; at += static_cast<int>(hn::Lanes(d))) {
      hn::Store(hn::Xor(hn::AndNot(dropped, hn::BitCast(d, load_codes(panel.codes.words(at)))), sign), d, values + at);
    }
  }
}

void resolve_index(Panel& panel) {
  std::uint32_t* const meets = panel.meets.allocated(panel.index.size());
  for (int at = 0; at < panel.depth * kTileRows; at += kLanes) {
    const Ints k = load_codes(panel.index.words(at)) + ints(at / kTileRows / 2 * 4);
    store_codes(k * ints(kLanes), meets + at);
  }
}

void decode_panel(const Datapath& datapath, PanelForm form, Panel& panel) {
  const Operation& op = datapath.operation;
  if (form == PanelForm::kIntegerPairs) return decode_integers(op.format(panel.operand), panel);
  if (form == PanelForm::kCodes) {
    if (panel.codes.wide()) return copy_codes(kDoubles, op, panel, panel.wide_values.allocated(panel.codes.size()));
    return copy_codes(kFloats, op, panel, panel.values.allocated(panel.codes.size()));
  }
  if (!panel.index.empty()) resolve_index(panel);
  if (form == PanelForm::kFlushed || form == PanelForm::kNarrow || form == PanelForm::kPaired)
    return decode_floats<false>(op, form, panel);
  decode_floats<true>(op, form, panel);
}

}  // namespace

Decoder decoder() { return {.run = decode_panel, .tile_cols = kTileCols}; }
#else
Decoder decoder() { return {}; }
#endif
}  // namespace wavemma::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace wavemma {

HWY_EXPORT(decoder);
Decoder select_decoder() { return HWY_DYNAMIC_DISPATCH(decoder)(); }

}  // namespace wavemma
#endif
