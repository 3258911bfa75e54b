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

template <class Body>
void with_size_vectorised(int bytes, const Body& body) {
  vectorised([&] { with_size(bytes, body); });
}

/// The same lanes as for_each_lane. A whole wave's need no search.
template <class Body>
[[gnu::always_inline]] inline void for_lanes_of(const Wave& wave, LaneMask lanes, Body body) {
  if (lanes != wave.all_lanes()) return for_each_lane(lanes, body);
  for_all_lanes(wave.lanes, body);
}

/// `pointers` has a pointer for each lane.
template <class Pointers>
void fill_lanes(Wave& wave, const Pointers& pointers, const Arg& result, const Payload& payload) {
  Word* __restrict const to = wave.vector(result.reg);
  const std::ptrdiff_t lanes = wave.lanes;
  with_size(payload.bytes, [&](auto size) {
    if constexpr (size >= 4) {
      for_lanes_of(wave, wave.exec(), [&](int lane) {
        std::array<Word, size / 4> words;  // NOLINT(*-member-init)
        std::memcpy(words.data(), pointers[lane], size);
        for (std::size_t word = 0; word < words.size(); ++word) to[word * lanes + lane] = words[word];
      });
    } else {
      const auto item = [&](int lane) {
        std::conditional_t<size == 1, std::uint8_t, U16> bits = 0;
        std::memcpy(&bits, pointers[lane], size);
        return bits;
      };
      if (!payload.is_signed && !payload.is_half)
        return for_lanes_of(wave, wave.exec(), [&](int lane) { to[lane] = item(lane); });
      const Word kept = ~result.part();
      const Word sign = payload.is_signed ? 1U << (8 * size - 1) : 0;
      const Word mask = payload.is_half ? 0xffff : ~Word{0};
      const int shift = payload.is_high ? 16 : 0;
      for_lanes_of(wave, wave.exec(),
                   [&](int lane) { to[lane] = (to[lane] & kept) | (((item(lane) ^ sign) - sign) & mask) << shift; });
    }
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

void report_overwritten_lane(Wave& wave, const Access& access, int lane, bool in_lds) {
  if (access.pointers[lane] == nowhere(Use::kWrite) || !wave.worker->options.check_races) return;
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

void load(Wave& wave, const Access& access, const Arg& result, const Payload& payload) {
  const auto fill = [&](const LanePointers& pointers) {
    vectorised([&] { fill_lanes(wave, pointers, result, payload); });
  };
  access.doubted.empty() ? fill(access.pointers) : load(wave, access, result, fill);
}

void load(Wave& wave, const std::byte* base, const Word* offsets, const Arg& result, const Payload& payload) {
  struct Pointers {
    const std::byte* base;
    const Word* offsets;

    const std::byte* operator[](int lane) const { return base + offsets[lane]; }
  };
  vectorised([&] { fill_lanes(wave, Pointers{base, offsets}, result, payload); });
}

void read_lanes(Wave& wave, const Arg& source, int bytes, LanePayloads& data) {
  const Word* const from = wave.vector(source.reg);
  const std::ptrdiff_t lanes = wave.lanes;
  const int shift = source.shift;
  with_size_vectorised(bytes, [=, to = data.data()](auto size) {
    for_all_lanes(static_cast<int>(lanes), [=](std::ptrdiff_t lane) {
      std::array<Word, (size + 3) / 4> words;  // NOLINT(*-member-init)
      for (std::size_t word = 0; word < words.size(); ++word) words[word] = from[word * lanes + lane];
      if (size < 4) words[0] >>= shift;
      for (std::size_t word = 0; word < 4; ++word) to[lane][word] = word < words.size() ? words[word] : 0;
    });
  });
}

void read_located(Wave& wave, const Access& access, LaneMask lanes, LanePayloads& data) {
  if (!access.doubted.empty()) wave.doubts.use(*wave.op);
  with_size(access.bytes, [&](auto size) {
    for_each_lane(lanes, [&](int lane) { std::memcpy(data[lane].data(), access.pointers[lane], size); });
  });
}

void store(Wave& wave, const Access& access, LaneMask in_lds) {
  if (wave.missed_barrier.lanes != 0) check_missed_barrier(wave, access.lanes);
  const LanePayloads& data = *access.data;
  const bool ascends = access.lanes == wave.all_lanes() && vectorised([&] {
                         std::uint64_t gaps = 0;
                         for_all_lanes(wave.lanes - 32, [&](std::ptrdiff_t lane) {
                           gaps |= access.addresses[lane + 32] - access.addresses[lane + 31] - access.bytes;
                         });
                         for (int lane = 1; lane < 32; ++lane)
                           gaps |= access.addresses[lane] - access.addresses[lane - 1] - access.bytes;
                         return gaps >> 63 == 0;
                       });
  LaneMask overwritten = 0;
  with_size(access.bytes, [&](auto size) {
    for_each_lane(access.lanes, [&](int lane) { std::memcpy(access.pointers[lane], data[lane].data(), size); });
    if (ascends) return;
    for_each_lane(access.lanes, [&](int lane) {
      if (std::memcmp(access.pointers[lane], data[lane].data(), size) != 0) [[unlikely]]
        overwritten |= LaneMask{1} << lane;
    });
  });
  for_each_lane(overwritten, [&](int lane) { report_overwritten_lane(wave, access, lane, has_lane(in_lds, lane)); });
}

}  // namespace wavemma::engine
