// Turns a panel's codes into what the kernels read.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "wavemma/sim/vector/decode.cpp"
#include <hwy/foreach_target.h>

#include "wavemma/sim/vector/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wavemma::HWY_NAMESPACE {
#if WAVEMMA_HAS_VECTORS
namespace {

/// Codes of any floating-point format of up to 32 bits, taken apart.
struct Fields {
  Ints significand;
  Ints sign;      ///< As in an f32.
  Ints exponent;  ///< Nominal.
  IntMask special;
};

HWY_INLINE Fields read_fields(const Format& format, Ints codes) {
  const Ints unsigned_codes = hn::And(codes, ints(static_cast<std::int64_t>(format.code_mask() & ~format.sign_bit())));
  const Ints magnitude = hn::ShiftRightSame(unsigned_codes, format.ignored_bits);
  const Ints field = hn::Max(hn::ShiftRightSame(magnitude, format.fraction_bits), ints(format.has_zero ? 1 : 0));
  const bool lone_nan = format.specials == Specials::kNanAtNegativeZero;
  return {.significand = magnitude - hn::ShiftLeftSame(field - ints(1), format.fraction_bits),
          .sign = hn::ShiftLeftSame(hn::Xor(codes, unsigned_codes), 32 - format.width()),
          .exponent = field - ints(format.bias),
          .special = lone_nan ? codes == ints(static_cast<std::int64_t>(format.nan()))
                              : magnitude > ints(static_cast<std::int64_t>(format.largest() >> format.ignored_bits))};
}

/// The sign bit that the modifiers give the panel's factor in product p.
std::int64_t sign_flip(const Operation& op, const Panel& panel, int p) {
  return (panel.is_a ? op.signs.negates_a(p) : op.signs.negate_b) ? kSignBit : 0;
}

/// The formats come by value, so that the compiler knows that no store changes them.
template <bool kScaled>
HWY_INLINE void decode_floats(const Operation& op, const Format format, const Format scale_format, PanelForm form,
                              Panel& panel) {
  const int fraction_bits = format.fraction_bits + scale_format.fraction_bits;
  const int depth = panel.depth;
  const int block = kScaled ? op.instruction->scale_block : depth;
  const Ints least_significand = ints(form == PanelForm::kFlushedValues ? 1 << fraction_bits : 1);
  const std::array flips{ints(sign_flip(op, panel, 0)), ints(sign_flip(op, panel, 1))};
  const bool is_a = panel.is_a;
  const std::size_t lines = panel.lines;
  const std::uint32_t* const codes = panel.codes.words();
  float* const values = panel.values.data();
  std::uint32_t* const all_terms = panel.terms.data();

  for (std::size_t line = 0; line < (panel.folded ? kTileRows : lines); line += kLanes) {
    // A zero's exponent is moved aside, so that it is neither the least nor the greatest.
    constexpr int kAside = kIrregularTop / 4;
    Ints highest = ints(-kAside);
    Ints lowest = ints(kAside);
    IntMask irregular = hn::FirstN(kInts, 0);
    for (int first = 0; first < depth; first += block) {
      Fields scale{};
      if constexpr (kScaled)
        scale = read_fields(scale_format, load_codes(panel.scales.words(first / block * lines + line)));
      for (std::size_t k = first, end = first + block; k < end; ++k) {
        Fields x = read_fields(format, load_codes(codes + k * lines + line));
        if constexpr (kScaled) {
          x = {x.significand * scale.significand, hn::Xor(x.sign, scale.sign), x.exponent + scale.exponent,
               hn::Or(x.special, scale.special)};
        }
        const IntMask zero = x.significand < least_significand;
        const Ints unit = hn::IfThenZeroElse(zero, hn::ShiftLeft<23>(x.exponent + ints(127 - fraction_bits)));
        const Floats signed_unit = as_floats(hn::Xor(unit, hn::Xor(x.sign, flips[k % 2])));
        hn::Store(hn::ConvertTo(kFloats, x.significand) * signed_unit, kFloats, values + k * lines + line);
        const Ints aside = hn::IfThenElseZero(zero, ints(kAside));
        highest = hn::Max(highest, x.exponent - aside);
        lowest = hn::Min(lowest, x.exponent + aside);
        irregular = hn::Or(irregular, x.special);
        if (form != PanelForm::kAligned) continue;

        const Ints term = hn::Or(ints(kTermOfOne) - hn::ShiftLeft<7>(x.exponent), hn::VecFromMask(kInts, zero));
        std::uint32_t* const place = all_terms + (is_a ? k * kTileRows + line : k * kLanes);
        const Ints lower = is_a || line == 0 ? term : load_codes(place);
        store_codes(as_ints(hn::OddEven(hn::BitCast(kHalves, hn::ShiftLeft<16>(term)), hn::BitCast(kHalves, lower))),
                    place);
      }
    }
    const Ints bottom = lowest - ints(fraction_bits);
    irregular = hn::Or(irregular, hn::Or(highest > ints(kLargestTermExponent), bottom < ints(kF32.min_exponent())));
    const Ints top = highest + ints(scale_format.fraction_bits == 0 ? 1 : 2);
    hn::Store(hn::IfThenElse(irregular, ints(kIrregularTop), top), kInts, panel.top.data() + line);
    hn::Store(bottom, kInts, panel.bottom.data() + line);
  }
}

void decode_floats(const Operation& op, PanelForm form, Panel& panel) {
  const Format& format = panel.is_a ? *op.a : *op.b;
  if (op.instruction->scaled())
    return decode_floats<true>(op, format, panel.is_a ? *op.scale_a : *op.scale_b, form, panel);
  // The commonest formats get loops with constant shifts.
  if (&format == &kF16) return decode_floats<false>(op, kF16, kE8m0, form, panel);
  if (&format == &kBf16) return decode_floats<false>(op, kBf16, kE8m0, form, panel);
  decode_floats<false>(op, format, kE8m0, form, panel);
}

void decode_integers(const Format& format, Panel& panel) {
  const Ints sign_bit = ints(static_cast<std::int64_t>(format.sign_bit()));
  const std::uint32_t* const codes = panel.codes.words();
  float* const values = panel.values.data();
  for (int at = 0, end = panel.depth * panel.lines; at < end; at += kLanes) {
    hn::Store(hn::ConvertTo(kFloats, hn::Xor(load_codes(codes + at), sign_bit) - sign_bit), kFloats, values + at);
  }
}

template <class D>
void copy_codes(D d, const Operation& op, const Panel& panel, hn::TFromD<D>* values) {
  const auto dropped = (panel.is_a ? op.signs.absolute_a : op.signs.absolute_b) ? hn::SignBit(d) : hn::Zero(d);
  for (int k = 0; k < panel.depth; ++k) {
    const auto sign = sign_flip(op, panel, k) != 0 ? hn::SignBit(d) : hn::Zero(d);
    for (int at = k * panel.lines; at < (k + 1) * panel.lines; at += static_cast<int>(hn::Lanes(d))) {
      hn::Store(hn::Xor(hn::AndNot(dropped, hn::BitCast(d, load_codes(panel.codes.words(at)))), sign), d, values + at);
    }
  }
}

void widen_values(Panel& panel) {
  const hn::Rebind<float, decltype(kDoubles)> narrow;
  const float* const values = panel.values.data();
  double* const wide_values = panel.wide_values.data();
  for (int at = 0, end = panel.depth * panel.lines; at < end; at += kLanes / 2) {
    hn::Store(hn::PromoteTo(kDoubles, hn::Load(narrow, values + at)), kDoubles, wide_values + at);
  }
}

void resolve_index(Panel& panel) {
  for (int at = 0; at < panel.depth * kTileRows; at += kLanes) {
    const Ints k = load_codes(panel.index.words(at)) + ints(at / kTileRows / 2 * 4);
    store_codes(k * ints(kLanes), panel.meets.data() + at);
  }
}

/// Gives the right vector's rows their terms, and lets each pair of rows share its bounds.
void fold(Panel& panel) {
  if (!panel.is_a) {
    std::copy_n(panel.top.begin(), kTileRows, panel.top.begin() + kTileRows);
    std::copy_n(panel.bottom.begin(), kTileRows, panel.bottom.begin() + kTileRows);
    return;
  }
  const hn::CappedTag<std::int32_t, kFoldedRows> rows;
  const auto combine = [&](std::int32_t* upper, const auto& both) WAVEMMA_INLINE {
    hn::Store(both(hn::Load(rows, upper), hn::Load(rows, upper + kFoldedRows)), rows, upper);
  };
  auto* const terms = reinterpret_cast<std::int32_t*>(panel.terms.data());
  for (int k = 0, depth = panel.depth; k < depth; ++k) {
    combine(terms + k * kTileRows, [&](auto left, auto right) WAVEMMA_INLINE {
      return hn::Or(hn::And(left, hn::Set(rows, 0xffff)), hn::ShiftLeft<16>(right));
    });
  }
  combine(panel.top.data(), [](auto left, auto right) WAVEMMA_INLINE { return hn::Max(left, right); });
  combine(panel.bottom.data(), [](auto left, auto right) WAVEMMA_INLINE { return hn::Min(left, right); });
}

void decode_panel(const Datapath& datapath, PanelForm form, Panel& panel) {
  const Operation& op = datapath.operation;
  if (!panel.index.empty()) resolve_index(panel);
  if (form == PanelForm::kIntegers) return decode_integers(panel.is_a ? *op.a : *op.b, panel);
  if (form == PanelForm::kCodes && panel.codes.wide()) return copy_codes(kDoubles, op, panel, panel.wide_values.data());
  if (form == PanelForm::kCodes) return copy_codes(kFloats, op, panel, panel.values.data());
  decode_floats(op, form, panel);
  if (form == PanelForm::kWideValues) widen_values(panel);
  if (panel.folded) fold(panel);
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
