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

#ifdef __x86_64__
#include <cpuid.h>
#include <immintrin.h>
#endif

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

using RoundConstants = std::array<std::uint32_t, 64>;

void hash_block(HashState& state, const std::byte* block, const RoundConstants& constants) {
  using std::rotr;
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

#ifdef __x86_64__
bool cpu_has_sha() {
  unsigned features = 0;
  unsigned unused = 0;
  return __get_cpuid_count(7, 0, &unused, &features, &unused, &unused) != 0 && (features & bit_SHA) != 0;
}

/// With the CPU's SHA instructions, which are five times as fast. A large GEMM on many threads otherwise spends half
/// its time on D's digest. They keep the state as (a, b, e, f) and (c, d, g, h), and do two rounds each.
[[gnu::target("sha,ssse3")]] void hash_with_instructions(HashState& state, std::span<const std::byte> blocks,
                                                         const RoundConstants& constants) {
  // NOLINTBEGIN(portability-simd-intrinsics): Highway has no SHA operations.
  using Four = std::array<std::uint32_t, 4>;
  const auto load = [](const void* from) { return _mm_loadu_si128(static_cast<const __m128i*>(from)); };
  const __m128i big_endian = _mm_set_epi64x(0x0c0d0e0f08090a0b, 0x0405060700010203);
  auto& [a, b, c, d, e, f, g, h] = state;
  auto abef = std::bit_cast<__m128i>(Four{f, e, b, a});
  auto cdgh = std::bit_cast<__m128i>(Four{h, g, d, c});
  for (; !blocks.empty(); blocks = blocks.subspan(kBlockBytes)) {
    const __m128i abef_before = abef;
    const __m128i cdgh_before = cdgh;
    // The last sixteen words of the schedule, the oldest first.
    __m128i w0{};
    __m128i w1{};
    __m128i w2{};
    __m128i w3{};
#pragma GCC unroll 16
    for (std::size_t t = 0; t < 64; t += 4) {
      const __m128i next =
          t < 16 ? _mm_shuffle_epi8(load(&blocks[4 * t]), big_endian)
                 : _mm_sha256msg2_epu32(_mm_add_epi32(_mm_sha256msg1_epu32(w0, w1), _mm_alignr_epi8(w3, w2, 4)), w3);
      w0 = w1;
      w1 = w2;
      w2 = w3;
      w3 = next;
      const __m128i inputs = _mm_add_epi32(next, load(&constants[t]));
      cdgh = _mm_sha256rnds2_epu32(cdgh, abef, inputs);
      abef = _mm_sha256rnds2_epu32(abef, cdgh, _mm_unpackhi_epi64(inputs, inputs));
    }
    abef = _mm_add_epi32(abef, abef_before);
    cdgh = _mm_add_epi32(cdgh, cdgh_before);
  }
  std::tie(f, e, b, a) = std::tuple_cat(std::bit_cast<Four>(abef));
  std::tie(h, g, d, c) = std::tuple_cat(std::bit_cast<Four>(cdgh));
  // NOLINTEND(portability-simd-intrinsics)
}
#endif

const RoundConstants& round_constants() {
  static const RoundConstants constants = fractions_of_roots<64>(3);
  return constants;
}

}  // namespace

Sha256::Sha256() : state_(fractions_of_roots<8>(2)) {}

void Sha256::advance(std::span<const std::byte> start) {
  const std::span<const std::byte> blocks = start.first(start.size() / kBlockBytes * kBlockBytes).subspan(hashed_);
  hashed_ += blocks.size();
#ifdef __x86_64__
  if (static const bool has_sha = cpu_has_sha(); has_sha)
    return hash_with_instructions(state_, blocks, round_constants());
#endif
  for (std::size_t at = 0; at < blocks.size(); at += kBlockBytes) hash_block(state_, &blocks[at], round_constants());
}

std::string Sha256::finish(std::span<const std::byte> message) {
  advance(message);
  const std::span<const std::byte> bytes = message.subspan(hashed_);
  const std::uint64_t bits = 8 * message.size();
  // The padding is a 1 bit, then zeros, then the length in the last 8 bytes of a block.
  std::array<std::byte, 2 * kBlockBytes> tail{};
  *std::ranges::copy(bytes, tail.begin()).out = std::byte{0x80};
  const std::size_t end = bytes.size() + 9 <= kBlockBytes ? kBlockBytes : 2 * kBlockBytes;
  for (std::size_t i = 0; i < 8; ++i) tail[end - 1 - i] = static_cast<std::byte>(bits >> (8 * i));
  for (std::size_t at = 0; at < end; at += kBlockBytes) hash_block(state_, &tail[at], round_constants());
  return fmt::format("{:08x}", fmt::join(state_, ""));
}

}  // namespace wavemma
