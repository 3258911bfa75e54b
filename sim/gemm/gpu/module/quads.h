// The forms in which the fast bodies read their factors. A *quad* has kSlots slots of four lines. Its Writer puts
// one line's factors there, slot after slot.
#pragma once

#include <array>
#include <type_traits>

#include "wavemma/sim/gemm/gpu/module/operands.h"

namespace wavemma::gpu {

/// A finite factor, and where it belongs.
struct PlacedFactor {
  Number factor;
  int slot;  ///< Within its slab.
  int line;  ///< Within its quad.
  bool is_a;
  const Format& format;
  int scale_exponent;

  [[nodiscard]] WAVEMMA_LANE double value() const {
    const auto significand = static_cast<double>(factor.significand);
    // Only an f64's unit can lie below the normal range.
    const double magnitude = format.width() == 64 ? ldexp(significand, factor.unit_exponent())
                                                  : significand * from_words(power_word(factor.unit_exponent()));
    return flip_sign(magnitude, factor.negative ? kSignBit : 0);
  }
};

template <class T>
struct alignas(16) ValueQuad {
  static constexpr int kSlots = 1;
  std::array<T, 4> values;

  struct Writer {
    WAVEMMA_LANE void put(const FastForm& /*form*/, const PlacedFactor& x, ValueQuad* quads) const {
      quads[x.slot].values[x.line] =
          std::is_integral_v<T> ? static_cast<T>(x.factor.signed_significand()) : static_cast<T>(x.value());
    }
  };
};

/// The low word of a nudged factor holds the signs of its group so far, starting anew after this many.
inline constexpr int kSignsInFactor = 16;

/// With a 16-bit *term* for each factor. The terms of two factors add up to the upper 16 bits of the anchor that their
/// product asks for; where one of them is zero, the sum is negative. So a step's anchor is the largest such sum, which
/// one instruction finds for two outputs.
struct alignas(16) TermQuad {
  static constexpr int kSlots = 1;
  std::array<double, 4> values;
  /// In A each word has a line's term twice. In B the first two have those of two lines each, and so do the last two.
  std::array<std::uint32_t, 4> terms;

  struct Writer {
    int in_group = 0;
    int signs = 0;

    WAVEMMA_LANE void put(const FastForm& form, const PlacedFactor& x, TermQuad* quads) {
      TermQuad& quad = quads[x.slot];
      signs = (in_group % kSignsInFactor == 0 ? 0 : 2 * signs) + (x.factor.negative ? 1 : 0);
      in_group = in_group + 1 == form.group_slots ? 0 : in_group + 1;
      quad.values[x.line] = form.nudges ? nudged(x) : x.value();
      const int word = x.factor.exponent * kBinade + power_word(0) / 2 + (x.is_a ? form.product_shift : 0);
      const auto term = static_cast<std::uint16_t>(x.factor.is_zero() ? -0x4000 : word >> 16);
      if (x.is_a) {
        quad.terms[x.line] = term * 0x10001U;
      } else {
        auto* const halves = reinterpret_cast<std::uint16_t*>(quad.terms.data());
        halves[x.line] = halves[4 + x.line] = term;
      }
    }

    /// It grows by about 2^-35 of its binade, which takes no product to the next point of a grid of up to 30 bits.
    [[nodiscard]] WAVEMMA_LANE double nudged(const PlacedFactor& x) const {
      const int tiny = x.factor.is_zero() ? power_word(-500) : 0;
      return from_words(high_word(x.value()) | tiny, 2 << kSignsInFactor | signs);
    }
  };
};

/// A step of 32 factors with one scale, of a format with three binades, as whole numbers of its least unit.
struct alignas(16) ByteQuad {
  static constexpr int kSlots = 32;
  std::array<std::array<std::uint32_t, 4>, 8> bytes;
  /// Mask n has a bit for each factor that is not zero, and has at least the least exponent plus n.
  std::array<std::array<std::uint32_t, 4>, 3> masks;
  std::array<int, 4> least_binades;  ///< That least exponent, scaled, times kBinade.

  struct Writer {
    std::uint32_t word = 0;
    std::array<std::uint32_t, 3> bits{};

    WAVEMMA_LANE void put(const FastForm& /*form*/, const PlacedFactor& x, ByteQuad* quads) {
      ByteQuad& quad = quads[x.slot / kSlots];
      const int least = x.format.min_exponent() + x.scale_exponent;
      const int binade = x.factor.is_zero() ? -1 : x.factor.exponent - least;
      word = word >> 8 | static_cast<std::uint32_t>(x.factor.signed_significand()) << (24 + max(binade, 0));
      unroll<3>([&](int n) { bits[n] = bits[n] << 1 | (binade >= n ? 1 : 0); });
      if (x.slot % 4 == 3) quad.bytes[x.slot % kSlots / 4][x.line] = word;
      if (x.slot % kSlots != kSlots - 1) return;
      unroll<3>([&](int n) { quad.masks[n][x.line] = bits[n]; });
      quad.least_binades[x.line] = least * kBinade;
    }
  };
};

/// The packed factors of a run: for each product and each slab of slots, the quads of A's lines and then of B's.
/// Shared memory holds a slab just so.
struct Packed {
  std::byte* data;
  int depth;  ///< The slots of a slab. Zeros fill up the last.
  int slabs;
  int pitch;  ///< The bytes of four lines in a slab, and 16 more, which put neighbours in different banks.
  int row_quads;
  int col_quads;

  [[nodiscard]] constexpr Index slab_bytes() const { return Index{row_quads + col_quads} * pitch; }
  /// B's quads are numbered after A's.
  [[nodiscard]] constexpr std::byte* at(Index product, int slab, Index quad) const {
    return data + (product * slabs + slab) * slab_bytes() + quad * pitch;
  }
};

}  // namespace wavemma::gpu
