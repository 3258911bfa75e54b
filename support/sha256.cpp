// FIPS 180-4. Written out so that a program does not have to link a cryptography library for one checksum.
#include "wavemma/support/sha256.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <functional>
#include <tuple>

namespace wavemma {
namespace {

constexpr std::size_t kBlockBytes = 64;
using HashState = std::array<std::uint32_t, 8>;

/// The standard's constants: 32 bits of the fraction of a root of each of the first primes.
template <std::size_t kCount>
std::array<std::uint32_t, kCount> fractions_of_roots(int degree) {
  std::array<std::uint32_t, kCount> fractions{};
  std::size_t found = 0;
  for (int number = 2; found < kCount; ++number) {
    int divisor = 2;
    while (number % divisor != 0) ++divisor;
    if (divisor == number) fractions[found++] = static_cast<std::uint64_t>(std::pow(number, 1.0 / degree) * 0x1p32);
  }
  return fractions;
}

void hash_block(HashState& state, const std::byte* block) {
  using std::rotr;
  static const std::array<std::uint32_t, 64> constants = fractions_of_roots<64>(3);
  std::array<std::uint32_t, 64> w{};
  auto [a, b, c, d, e, f, g, h] = state;
#pragma GCC unroll 64
  for (int t = 0; t < 64; ++t) {
    if (t < 16) {
      for (int i = 0; i < 4; ++i) w[t] = w[t] << 8 | std::to_integer<std::uint32_t>(block[4 * t + i]);
    } else {
      w[t] = w[t - 16] + (rotr(w[t - 15], 7) ^ rotr(w[t - 15], 18) ^ w[t - 15] >> 3) + w[t - 7] +
             (rotr(w[t - 2], 17) ^ rotr(w[t - 2], 19) ^ w[t - 2] >> 10);
    }
    const std::uint32_t t1 = h + (rotr(e, 6) ^ rotr(e, 11) ^ rotr(e, 25)) + ((e & f) ^ (~e & g)) + constants[t] + w[t];
    const std::uint32_t t2 = (rotr(a, 2) ^ rotr(a, 13) ^ rotr(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
    std::tie(a, b, c, d, e, f, g, h) = std::tuple(t1 + t2, a, b, c, d + t1, e, f, g);
  }
  std::ranges::transform(state, HashState{a, b, c, d, e, f, g, h}, state.begin(), std::plus());
}

}  // namespace

std::string sha256(std::span<const std::byte> bytes) {
  HashState state = fractions_of_roots<8>(2);
  const std::uint64_t bits = 8 * bytes.size();
  for (; bytes.size() >= kBlockBytes; bytes = bytes.subspan(kBlockBytes)) hash_block(state, bytes.data());

  // The padding is a 1 bit, then zeros, then the length in the last 8 bytes of a block.
  std::array<std::byte, 2 * kBlockBytes> tail{};
  *std::ranges::copy(bytes, tail.begin()).out = std::byte{0x80};
  const std::size_t end = bytes.size() + 9 <= kBlockBytes ? kBlockBytes : 2 * kBlockBytes;
  for (std::size_t i = 0; i < 8; ++i) tail[end - 1 - i] = static_cast<std::byte>(bits >> (8 * i));
  for (std::size_t at = 0; at < end; at += kBlockBytes) hash_block(state, &tail[at]);
  return fmt::format("{:08x}", fmt::join(state, ""));
}

}  // namespace wavemma
