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
  Floats significand;  ///< A signed integer.
  Ints exponent;       ///< Nominal.
  IntMask special;     ///< Infinity or NaN.
};

class FieldReader {
 public:
  explicit FieldReader(const Format& format)
      : format_(format),
        magnitude_mask_(ints(static_cast<std::int64_t>(format.code_mask() & ~format.sign_bit()))),
        largest_(ints(static_cast<std::int64_t>(format.largest() >> format.ignored_bits))),
        // -1 is no code of a format that has such a NaN.
        lone_nan_(ints(format.specials == Specials::kNanAtNegativeZero ? static_cast<std::int64_t>(format.nan()) : -1)),
        sign_shift_(32 - format.width()) {}

  [[nodiscard]] HWY_INLINE Fields read(Ints codes) const {
    const Ints unsigned_codes = hn::And(codes, magnitude_mask_);
    const Ints magnitude = hn::ShiftRightSame(unsigned_codes, format_.ignored_bits);
    const Ints field = hn::Max(hn::ShiftRightSame(magnitude, format_.fraction_bits), ints(format_.has_zero ? 1 : 0));
    const Ints significand = magnitude - hn::ShiftLeftSame(field - ints(1), format_.fraction_bits);
    const Ints sign = hn::ShiftLeftSame(hn::Xor(codes, unsigned_codes), sign_shift_);
    return {.significand = hn::Or(hn::ConvertTo(kFloats, significand), as_floats(sign)),
            .exponent = field - ints(format_.bias),
            .special = hn::Or(magnitude > largest_, codes == lone_nan_)};
  }

 private:
  Format format_;
  Ints magnitude_mask_;
  Ints largest_;
  Ints lone_nan_;
  int sign_shift_;
};

/// The sign bit that the modifiers give the factor of A in product p.
std::int64_t sign_flip(const Operation& op, const Panel& panel, int p) {
  return panel.is_a && op.signs.negates_product(p) ? kSignBit : 0;
}

HWY_INLINE void store_terms(Ints terms, Panel& panel, std::size_t k, int line) {
  terms = hn::And(terms, ints(0xffff));  // An irregular line's term must not spill into its neighbour's.
  const Ints upper = hn::ShiftLeft<16>(terms);
  if (panel.is_a) return store_codes(hn::Or(terms, upper), panel.terms.data() + k * kTileRows + line);
  std::uint32_t* const pair = panel.terms.data() + k * kLanes;
  store_codes(line == 0 ? terms : hn::Or(load_codes(pair), upper), pair);
}

template <bool kScaled>
void decode_floats(const Operation& op, PanelForm form, Panel& panel) {
  const Format& format = panel.is_a ? *op.a : *op.b;
  const Format& scale_format = !kScaled ? kE8m0 : panel.is_a ? *op.scale_a : *op.scale_b;
  const FieldReader reader(format);
  const int fraction_bits = format.fraction_bits + scale_format.fraction_bits;
  const int block = kScaled ? op.instruction->scale_block : panel.depth;
  const Floats least_significand =
      floats(form == PanelForm::kFlushedValues ? static_cast<float>(1 << fraction_bits) : 1);
  const std::array flips{sign_flip(op, panel, 0), sign_flip(op, panel, 1)};
  const std::size_t lines = panel.lines;
  const std::uint32_t* const codes = panel.codes.words();
  float* const values = panel.values.data();

  for (int line = 0; line < panel.lines; line += kLanes) {
    Ints highest = ints(-kIrregularTop / 4);
    Ints lowest = ints(kIrregularTop / 4);
    IntMask irregular = hn::FirstN(kInts, 0);
    for (int first = 0; first < panel.depth; first += block) {
      Fields scale{};
      if constexpr (kScaled)
        scale = FieldReader(scale_format).read(load_codes(panel.scales.words(first / block * lines + line)));
      for (int k = first; k < first + block; ++k) {
        Fields x = reader.read(load_codes(codes + k * lines + line));
        if constexpr (kScaled)
          x = {x.significand * scale.significand, x.exponent + scale.exponent, hn::Or(x.special, scale.special)};
        const IntMask zero = hn::RebindMask(kInts, hn::Abs(x.significand) < least_significand);
        const Ints unit = hn::IfThenZeroElse(zero, hn::ShiftLeft<23>(x.exponent + ints(127 - fraction_bits)));
        hn::Store(x.significand * as_floats(hn::Xor(unit, ints(flips[k % 2]))), kFloats, values + k * lines + line);
        if (form == PanelForm::kAligned) {
          store_terms(hn::IfThenElse(zero, ints(0xffff), ints(kTermOfOne) - hn::ShiftLeft<7>(x.exponent)), panel, k,
                      line);
        }
        highest = hn::IfThenElse(zero, highest, hn::Max(highest, x.exponent));
        lowest = hn::IfThenElse(zero, lowest, hn::Min(lowest, x.exponent));
        irregular = hn::Or(irregular, x.special);
      }
    }
    const Ints bottom = lowest - ints(fraction_bits);
    irregular = hn::Or(irregular, hn::Or(highest > ints(kLargestTermExponent), bottom < ints(kF32.min_exponent())));
    const Ints top = highest + ints(scale_format.fraction_bits == 0 ? 1 : 2);
    hn::Store(hn::IfThenElse(irregular, ints(kIrregularTop), top), kInts, panel.top.data() + line);
    hn::Store(bottom, kInts, panel.bottom.data() + line);
  }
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
  for (int k = 0; k < panel.depth; ++k) {
    const auto sign = sign_flip(op, panel, k) != 0 ? hn::SignBit(d) : hn::Zero(d);
    for (int at = k * panel.lines; at < (k + 1) * panel.lines; at += static_cast<int>(hn::Lanes(d))) {
      hn::Store(hn::Xor(hn::BitCast(d, load_codes(panel.codes.words(at))), sign), d, values + at);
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

void decode_panel(const Datapath& datapath, PanelForm form, Panel& panel) {
  const Operation& op = datapath.operation;
  if (!panel.index.empty()) resolve_index(panel);
  if (form == PanelForm::kIntegers) return decode_integers(panel.is_a ? *op.a : *op.b, panel);
  if (form == PanelForm::kCodes && panel.codes.wide()) return copy_codes(kDoubles, op, panel, panel.wide_values.data());
  if (form == PanelForm::kCodes) return copy_codes(kFloats, op, panel, panel.values.data());
  (op.instruction->scaled() ? decode_floats<true> : decode_floats<false>)(op, form, panel);
  if (form == PanelForm::kWideValues) widen_values(panel);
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
