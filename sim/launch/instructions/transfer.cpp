#include "wavemma/sim/launch/instructions/transfer.h"

#include <fmt/core.h>

#include <cstring>

#include "wavemma/sim/launch/instructions/values.h"
#include "wavemma/sim/launch/machine/workgroup.h"
#include "wavemma/support/text.h"

namespace wavemma::engine {
namespace {

struct NamedSize {
  std::string_view name;
  int bytes;
  bool is_signed = false;
};

constexpr auto kSizes = std::to_array<NamedSize>({
    {"byte", 1},    {"ubyte", 1},    {"sbyte", 1, true},  {"b8", 1},       {"u8", 1},        {"i8", 1, true},
    {"short", 2},   {"ushort", 2},   {"sshort", 2, true}, {"b16", 2},      {"u16", 2},       {"i16", 2, true},
    {"dwordx2", 8}, {"dwordx3", 12}, {"dwordx4", 16},     {"dwordx8", 32}, {"dwordx16", 64}, {"b64", 8},
    {"b96", 12},    {"b128", 16},    {"b256", 32},        {"b512", 64},
});

/// Calls body(size), with the size as a constant, so that each copy is one instruction.
template <class Body>
[[gnu::always_inline]] inline void with_size(int bytes, Body body) {
  const auto call = [&]<std::size_t... kSize>(std::index_sequence<kSize...>) {
    std::ignore = ((bytes == kSize && (body(std::integral_constant<std::size_t, kSize>()), true)) || ...);
  };
  call(std::index_sequence<16, 4, 8, 2, 1, 12>());
}

/// Where the lanes of a plain read of LDS are.
struct Offsets {
  const std::byte* base;
  const Word* offsets;

  [[nodiscard]] const std::byte* operator[](std::ptrdiff_t lane) const { return base + offsets[lane]; }
};

[[gnu::always_inline]] inline bool is_zero(const EightWords& words) {
  std::array<std::uint64_t, 4> parts;  // NOLINT(*-member-init)
  store_vector(words, parts.data());
  return (parts[0] | parts[1] | parts[2] | parts[3]) == 0;
}

/// Whether eight lanes' bytes follow one another.
[[gnu::always_inline]] inline bool are_adjacent(const Offsets& at, std::ptrdiff_t first, Word size) {
  EightWords offsets;
  load_vector(offsets, at.offsets + first);
  return is_zero(offsets - at.offsets[first] - EightWords{0, 1, 2, 3, 4, 5, 6, 7} * size);
}
[[gnu::always_inline]] inline bool are_adjacent(const LanePointers& at, std::ptrdiff_t first, Word size) {
  std::uint64_t gaps = 0;
#pragma GCC unroll 8
  for (std::ptrdiff_t i = 1; i < 8; ++i) gaps |= address_of(at[first + i]) - address_of(at[first]) - i * size;
  return gaps == 0;
}

/// Exchanges rows and columns within each half of four vectors.
[[gnu::always_inline]] inline void transpose_halves(EightWords& a, EightWords& b, EightWords& c, EightWords& d) {
  const EightWords ab_low = __builtin_shufflevector(a, b, 0, 8, 1, 9, 4, 12, 5, 13);
  const EightWords ab_high = __builtin_shufflevector(a, b, 2, 10, 3, 11, 6, 14, 7, 15);
  const EightWords cd_low = __builtin_shufflevector(c, d, 0, 8, 1, 9, 4, 12, 5, 13);
  const EightWords cd_high = __builtin_shufflevector(c, d, 2, 10, 3, 11, 6, 14, 7, 15);
  a = __builtin_shufflevector(ab_low, cd_low, 0, 1, 8, 9, 4, 5, 12, 13);
  b = __builtin_shufflevector(ab_low, cd_low, 2, 3, 10, 11, 6, 7, 14, 15);
  c = __builtin_shufflevector(ab_high, cd_high, 0, 1, 8, 9, 4, 5, 12, 13);
  d = __builtin_shufflevector(ab_high, cd_high, 2, 3, 10, 11, 6, 7, 14, 15);
}

template <class T>
[[gnu::always_inline]] inline T read_as(const std::byte* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

/// Eight lanes' items of up to a word.
template <class T>
[[gnu::always_inline]] inline void read_items(const auto& at, std::ptrdiff_t first, EightWords& items) {
  if (are_adjacent(at, first, sizeof(T))) {
    using Narrow [[gnu::vector_size(8 * sizeof(T))]] = T;
    Narrow narrow;
    load_vector(narrow, at[first]);
    items = __builtin_convertvector(narrow, EightWords);
  } else {
    const auto item = [&](int i) -> Word { return read_as<T>(at[first + i]); };
    items = EightWords{item(0), item(1), item(2), item(3), item(4), item(5), item(6), item(7)};
  }
}

/// Sets eight lanes of the registers of a load of kSize bytes.
template <std::size_t kSize>
[[gnu::always_inline]] inline void read_eight(const auto& at, std::ptrdiff_t first, std::span<EightWords, 4> words) {
  if constexpr (kSize <= 4) {
    read_items<std::conditional_t<kSize == 1, std::uint8_t, std::conditional_t<kSize == 2, U16, U32>>>(at, first,
                                                                                                       words[0]);
  } else if constexpr (kSize == 8) {
    using FourPairs [[gnu::vector_size(32)]] = U64;
    const auto pair = [&](int i) { return read_as<U64>(at[first + i]); };
    const auto even = reinterpret_cast<EightWords>(FourPairs{pair(0), pair(1), pair(4), pair(5)});
    const auto odd = reinterpret_cast<EightWords>(FourPairs{pair(2), pair(3), pair(6), pair(7)});
    words[0] = __builtin_shufflevector(even, odd, 0, 2, 8, 10, 4, 6, 12, 14);
    words[1] = __builtin_shufflevector(even, odd, 1, 3, 9, 11, 5, 7, 13, 15);
  } else {
#pragma GCC unroll 4
    for (int i = 0; i < 4; ++i) {
      FourWords low{};
      FourWords high{};
      std::memcpy(&low, at[first + i], kSize);
      std::memcpy(&high, at[first + i + 4], kSize);
      words[i] = __builtin_shufflevector(low, high, 0, 1, 2, 3, 4, 5, 6, 7);
    }
    transpose_halves(words[0], words[1], words[2], words[3]);
  }
}

/// `at` has a pointer for each lane of the wave.
void fill_lanes(Wave& wave, const auto& at, const Arg& result, const Payload& payload) {
  Word* const to = wave.vector(result.reg);
  const std::ptrdiff_t lanes = wave.lanes;
  const LaneMask exec = wave.exec();
  const bool is_plain = exec == wave.all_lanes() && !payload.is_signed && !payload.is_half;
  const Word sign = payload.is_signed ? 1U << (8 * payload.bytes - 1) : 0;
  const Word mask = payload.is_half ? 0xffff : ~Word{0};
  const Word part = result.part();
  const int shift = payload.is_high ? 16 : 0;
  with_size(payload.bytes, [&](auto size) {
    vectorised([=, &at] {
      for (std::ptrdiff_t first = 0; first < lanes; first += 8) {
        EightWords words[4]{};  // NOLINT(*-avoid-c-arrays): std::array would drop the vector's alignment.
        read_eight<size>(at, first, words);
        constexpr std::size_t kWords = (decltype(size)::value + 3) / 4;
#pragma GCC unroll 4
        for (std::size_t word = 0; word < kWords; ++word) {
          EightWords value = words[word];
          if (!is_plain) {
            EightWords old;
            load_vector(old, to + word * lanes + first);
            const EightWords written =
                (0 - (static_cast<Word>(exec >> first) >> EightWords{0, 1, 2, 3, 4, 5, 6, 7} & 1)) & part;
            value = old ^ ((old ^ (((value ^ sign) - sign) & mask) << shift) & written);
          }
          store_vector(value, to + word * lanes + first);
        }
      }
    });
  });
}

/// Calls use(lane, its bytes) for the lanes of a write, in ascending order.
template <std::size_t kSize>
[[gnu::always_inline]] inline void for_each_payload(const Access& access, LaneMask all, const auto& use) {
  const StoredData data = access.data;
  if (kSize == 16 && data.lane_stride == 1 && access.lanes == all) {
    for (int first = 0; first < std::popcount(all); first += 8) {
      EightWords words[4];  // NOLINT(*-avoid-c-arrays)
      for (int word = 0; word < 4; ++word) load_vector(words[word], data.words + word * data.word_stride + first);
      transpose_halves(words[0], words[1], words[2], words[3]);
#pragma GCC unroll 8
      for (int i = 0; i < 8; ++i) use(first + i, reinterpret_cast<const Word*>(&words[i % 4]) + i / 4 * 4);
    }
    return;
  }
  for_each_lane(access.lanes, [&](int lane) {
    std::array<Word, (kSize + 3) / 4> words;  // NOLINT(*-member-init)
#pragma GCC unroll 4
    for (std::size_t word = 0; word < (kSize + 3) / 4; ++word)
      words[word] = data.word(lane, static_cast<std::ptrdiff_t>(word));
    use(lane, words.data());
  });
}

/// The lanes that missed a barrier had not returned, then.
void check_missed_barrier(Wave& wave, LaneMask lanes) {
  const auto [barrier, absent] = wave.missed_barrier;
  if ((lanes & absent) == 0 || (lanes & ~absent) == 0) return;
  const Op* const own = std::exchange(wave.op, barrier);
  wave.report(FindingKind::kPartialBarrier, Severity::kError, std::countr_zero(lanes & absent), [&] {
    return fmt::format("this lane does not come to a barrier that {} of the wave's {} lanes reach",
                       std::popcount(wave.launched & ~absent), std::popcount(wave.launched));
  });
  wave.op = own;
  wave.missed_barrier = {};
}

/// Triton lets all lanes store that have a copy of one f32 sum, though each has fused another product into it.
bool differs_by_rounding(const Access& access, int lane) {
  for (int word = 0; word < access.bytes / 4; ++word) {
    const Word own = access.data.word(lane, word);
    const auto stored = read_as<Word>(access.pointers[lane] + sizeof(Word) * word);
    const auto value = std::bit_cast<float>(own);
    if (own != stored &&
        !(std::isnormal(value) && std::abs(value - std::bit_cast<float>(stored)) <= 0x1p-16F * std::abs(value)))
      return false;
  }
  return access.bytes >= 4;
}

void report_overwritten_lane(Wave& wave, const Access& access, int lane, bool in_lds) {
  if (access.pointers[lane] == nowhere(Use::kWrite) || !wave.worker->options.check_races) return;
  if (differs_by_rounding(access, lane)) return;
  // In global memory a scatter may well not care which value wins.
  wave.report(in_lds ? FindingKind::kLdsRace : FindingKind::kGlobalRace, in_lds ? Severity::kError : Severity::kWarning,
              lane, [&] {
                return fmt::format(
                    "writes {}, to which another lane of its wave writes another value at once",
                    in_lds ? fmt::format("byte {} of LDS", static_cast<Word>(access.addresses[lane])) : "an address");
              });
}

}  // namespace

Payload payload_of(std::string_view mnemonic) {
  Payload payload;
  for (const std::string_view part : split(mnemonic, '_')) {
    payload.is_half = payload.is_half || part == "d16";
    payload.is_high = payload.is_high || part == "hi";
    const auto* const size = std::ranges::find(kSizes, part, &NamedSize::name);
    if (size == kSizes.end()) continue;
    payload.bytes = size->bytes;
    payload.is_signed = size->is_signed;
  }
  return payload;
}

Arg load_result(const Decoding& in, Arg arg, const Payload& payload) {
  const bool is_part = payload.is_half && !in.set.memory.half_loads_clear_rest;
  arg.bits = is_part ? 16 : 32;
  arg.shift = is_part && payload.is_high ? 16 : 0;
  return arg;
}

Arg store_source(Arg arg, const Payload& payload) {
  arg.bits = static_cast<std::uint8_t>(8 * std::min(payload.bytes, 4));
  arg.shift = payload.is_high ? 16 : 0;
  return arg;
}

bool read_cache_policy(Statement& statement) {
  for (const char* const hint : {"sc0", "nt", "nv", "th"}) std::ignore = statement.has(hint);
  const std::array bits{statement.has("glc"), statement.has("dlc"), statement.has("slc"), statement.has("sc1"),
                        statement.has("scc")};
  const auto [glc, dlc, slc, sc1, scc] = bits;
  const std::optional<std::string_view> scope = statement.text_of("scope");
  // With `slc`, the first two only ask for streaming.
  return ((glc || dlc) && !slc) || sc1 || scc || scope == "SCOPE_DEV" || scope == "SCOPE_SYS";
}

bool asks_for_old_value(Statement& statement) {
  return statement.has("glc") || statement.has("sc0") ||
         statement.text_of("th").value_or("").find("RETURN") != std::string_view::npos;
}

void load(Wave& wave, const Access& access, const Arg& result, const std::function<void(const LanePointers&)>& fill) {
  if (access.doubted.empty()) return fill(access.pointers);
  std::array<std::array<std::byte, kMaxAccessBytes>, kMaxLanes> changed{};
  LanePointers pointers = access.pointers;
  for (const auto& [lane, bytes] : access.doubted) {
    for (int i = 0; i < access.bytes; ++i) {
      const std::byte actual = access.pointers[lane][i];
      changed[lane][i] = (bytes >> i & 1) != 0 ? actual ^ Doubts::kChange : pointers[lane][i];
    }
    pointers[lane] = changed[lane].data();
  }
  wave.doubts.load(wave, result, [&](bool second) { fill(second ? pointers : access.pointers); });
}

void load(Wave& wave, Access& access, const Arg& result, const Payload& payload) {
  for_each_lane(wave.all_lanes() & ~access.lanes,
                [&, zeros = nowhere(Use::kRead)](int lane) { access.pointers[lane] = zeros; });
  Word tail = 0;
  for_each_lane(access.tail_lanes, [&](int lane) {
    access.pointers[lane] = static_cast<std::byte*>(std::memcpy(&tail, access.pointers[lane], access.tail_bytes));
  });
  const auto fill = [&](const LanePointers& pointers) { fill_lanes(wave, pointers, result, payload); };
  access.doubted.empty() ? fill(access.pointers) : load(wave, access, result, fill);
}

void load(Wave& wave, const std::byte* base, const Word* offsets, const Arg& result, const Payload& payload) {
  fill_lanes(wave, Offsets{base, offsets}, result, payload);
}

StoredData data_in(Wave& wave, const Arg& source) { return {wave.vector(source.reg), 1, wave.lanes, source.shift}; }

void read_located(Wave& wave, const Access& access, LaneMask lanes, LanePayloads& data) {
  if (!access.doubted.empty()) wave.doubts.use(*wave.op);
  with_size(access.bytes, [&](auto size) {
    for_each_lane(lanes, [&](int lane) { std::memcpy(data[lane].data(), access.pointers[lane], size); });
  });
}

void store(Wave& wave, const Access& access, LaneMask in_lds) {
  if (wave.missed_barrier.lanes != 0) check_missed_barrier(wave, access.lanes);
  LaneMask overwritten = 0;
  with_size(access.bytes, [&](auto size) {
    vectorised([&, pointers = access.pointers.data(), all = wave.all_lanes()] {
      for_each_payload<size>(access, all,
                             [=](int lane, const Word* bytes) { std::memcpy(pointers[lane], bytes, size); });
      if (!access.may_overlap) return;
      for_each_payload<size>(access, all, [&](int lane, const Word* bytes) {
        overwritten |= LaneMask{std::memcmp(pointers[lane], bytes, size) != 0} << lane;
      });
    });
  });
  for_each_lane(overwritten, [&](int lane) { report_overwritten_lane(wave, access, lane, has_lane(in_lds, lane)); });
}

}  // namespace wavemma::engine
