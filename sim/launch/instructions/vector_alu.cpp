#include "wavemma/sim/launch/instructions/vector_alu.h"

#include <cfenv>
#include <cstring>

#include "wavemma/isa/formats/number.h"
#include "wavemma/sim/launch/machine/wave.h"

namespace wavemma::engine {
namespace {

/// Room for a value of 64 bits in each lane.
struct alignas(kVectorAlignment) Values {
  std::array<Word, 2 * kMaxLanes> words;  // NOLINT(*-member-init)

  [[nodiscard]] Word* data() { return words.data(); }
};

/// Sets `to` from `from`, which may be the same, lane by lane.
template <class Change>
[[gnu::always_inline]] inline const Word* transform(const Word* from, Word* to, int lanes, Change change) {
  for_all_lanes(lanes, [&](std::ptrdiff_t lane) { to[lane] = change(from[lane]); });
  return to;
}

/// All ones for the lanes of the mask, and zero for the others.
[[gnu::always_inline]] inline void spread(LaneMask mask, int lanes, Word* to) {
  for (int first = 0; first < lanes; first += 32) {
    for (int lane = 0; lane < 32; ++lane) to[first + lane] = 0 - (static_cast<Word>(mask >> first) >> lane & 1);
  }
}

/// Calls change(value) on each float of 32 or 64 bits, and stores what it gives.
template <class Change>
void change_floats(Word* words, int lanes, Type type, Change change) {
  const LaneData data{.result = words, .lanes = lanes};
  for (int lane = 0; lane < lanes; ++lane) {
    type == Type::kF64 ? lane_loops::put(data, lane, change(lane_loops::get<double>(words, lane, lanes), lane))
                       : lane_loops::put(data, lane, change(std::bit_cast<float>(words[lane]), lane));
  }
}

[[gnu::always_inline]] inline const Word* flush_subnormals(const Word* from, Word* to, int lanes, Type type) {
  if (type != Type::kF64) {
    const Word exponent = type == Type::kF16 ? 0x7c00 : 0x7f800000;
    const Word sign = type == Type::kF16 ? 0x8000 : 0x80000000;
    return transform(from, to, lanes, [=](Word bits) { return (bits & exponent) == 0 ? bits & sign : bits; });
  }
  std::memmove(to, from, 2 * lanes * sizeof(Word));
  change_floats(to, lanes, type, [](auto value, int /*lane*/) { return flushed(value); });
  return to;
}

/// A source as a LaneFunction takes it.
[[gnu::always_inline]] inline const Word* fetch(Wave& wave, const Arg& arg, bool may_flush, Word* room) {
  const Word* words = arg.is_vector() ? wave.vector(arg.reg) : nullptr;
  const int lanes = wave.lanes;
  const int width = width_of(arg.type);
  if (arg.type == Type::kMask) return spread(wave.read(arg), lanes, room), room;
  if (words == nullptr) {
    const std::uint64_t value = wave.read(arg);
    for_all_lanes(lanes, [=](std::ptrdiff_t lane) { room[lane] = static_cast<Word>(value); });
    if (width == 64)
      for_all_lanes(lanes, [=](std::ptrdiff_t lane) { room[lanes + lane] = static_cast<Word>(value >> 32); });
    words = room;
  }
  if (arg.shift != 0 || std::cmp_less(arg.bits, std::min(width, 32))) {
    const int above = 32 - arg.shift - arg.bits;
    const int rest = 32 - arg.bits;
    const Word kept = arg.sext ? ~Word{0} : ~Word{0} >> rest;
    words = transform(words, room, lanes,
                      [=](Word bits) { return static_cast<Word>(static_cast<I32>(bits << above) >> rest) & kept; });
  }
  if (arg.neg || arg.abs) {
    const int top = width == 64 ? lanes : 0;
    const Word sign = width == 16 ? 0x8000 : 0x80000000;
    const Word cleared = arg.abs ? sign : 0;
    const Word flipped = arg.neg ? sign : 0;
    if (top != 0) transform(words, room, lanes, [](Word bits) { return bits; });
    transform(words + top, room + top, lanes, [=](Word bits) { return (bits & ~cleared) ^ flipped; });
    words = room;
  }
  if (!is_float(arg.type)) return words;
  if (may_flush && wave.mode.flushes_inputs(arg.type)) words = flush_subnormals(words, room, lanes, arg.type);
  if (arg.type == Type::kF16)
    return transform(words, room, lanes, [](Word code) { return bits_of(widened_f16(code)); });
  return arg.type == Type::kBf16 ? transform(words, room, lanes, [](Word code) { return code << 16; }) : words;
}

[[gnu::always_inline]] inline bool may_have_nan(const Word* words, int lanes, Type type) {
  const Word* const top = type == Type::kF64 ? words + lanes : words;
  I32 largest = 0;
  for_all_lanes(lanes,
                [&](std::ptrdiff_t lane) { largest = std::max(largest, static_cast<I32>(top[lane] & 0x7fffffff)); });
  return largest > (type == Type::kF64 ? 0x7ff00000 : 0x7f800000);  // A result is quiet, so its high word tells.
}

/// Hosts disagree about NaNs. A GPU passes on its first NaN source, quieted.
[[gnu::noinline]] void choose_nans(const LaneData& data, std::span<const Arg> sources, Type type) {
  const auto is_alike = [&](const Arg& arg) {
    return is_float(arg.type) && (arg.type == Type::kF64) == (type == Type::kF64);
  };
  if (std::ranges::none_of(sources, is_alike)) return;
  change_floats(data.result, data.lanes, type, [&]<class T>(T value, int lane) {
    if (!std::isnan(value)) return value;
    for (std::size_t i = 0; i < sources.size(); ++i) {
      if (!is_alike(sources[i])) continue;
      if (const T source = lane_loops::get<T>(data.sources[i], lane, data.lanes); std::isnan(source))
        return quieted(source);
    }
    return kInvalid<T>;
  });
}

[[gnu::noinline]] void apply_output_modifiers(const Wave& wave, const LaneStep& step, Word* words, Type type) {
  const LaneFeatures& features = wave.rules().lanes;
  const bool scales = step.scale != 1 && (features.omod_always_applies ||
                                          (!wave.mode.has(WaveMode::kIeee) && wave.mode.flushes_results(type)));
  const bool clears_nan = !features.has_ieee_mode || wave.mode.has(WaveMode::kDx10Clamp);
  change_floats(words, wave.lanes, type, [&]<class T>(T value, int /*lane*/) {
    if (scales && !std::isnan(value)) {
      value *= step.scale;
      if (std::abs(value) < (type == Type::kF16 ? T{0x1p-14} : std::numeric_limits<T>::min())) value = 0;
    }
    if (!step.clamp || (std::isnan(value) && !clears_nan)) return value;
    return value > 0 ? std::min(value, T{1}) : 0;
  });
}

bool saturates(const Wave& wave, Type type) {
  return wave.mode.has(WaveMode::kFp16Overflow) && (type == Type::kF16 || wave.rules().lanes.saturates_bf16);
}

/// A bf16 has the range of an f32, so its overflow comes before it is narrowed.
[[gnu::noinline]] void undo_overflows(const LaneData& data, std::size_t sources) {
  change_floats(data.result, data.lanes, Type::kF32, [&](auto value, int lane) {
    const auto is_finite = [&](const Word* source) { return std::isfinite(std::bit_cast<float>(source[lane])); };
    const bool overflowed =
        std::isinf(value) && std::all_of(data.sources.begin(), data.sources.begin() + sources, is_finite);
    return static_cast<float>(overflowed ? std::copysign(std::numeric_limits<float>::max(), value) : value);
  });
}

/// Rounding away from zero is truncation and then, if that lost anything, the next code.
[[gnu::noinline]] Word narrowed_in_direction(float value, Type type, int rounding) {
  if (!std::isfinite(value)) return type == Type::kF16 ? narrowed_to_f16(value) : narrowed_to_bf16(value);
  const Encoded low = encode_checked(type == Type::kF16 ? kF16 : kBf16, decode(kF32, bits_of(value)),
                                     {Rounding::kTowardZero, Overflow::kSaturate});
  const bool away = rounding == (std::signbit(value) ? 2 : 1) && (low.inexact || low.overflowed);
  return static_cast<Word>(low.code) + (away ? 1 : 0);
}

[[gnu::always_inline]] inline void narrow(const Wave& wave, Word* words, Type type, int rounding) {
  const bool is_f16 = type == Type::kF16;

  const float largest = is_f16 ? widened_f16(kF16.largest()) : widened_bf16(kBf16.largest());
  const auto change = [&](auto function) {
    transform(words, words, wave.lanes, [=](Word bits) { return function(std::bit_cast<float>(bits)); });
  };
  if (saturates(wave, type))
    change([=](float value) { return bits_of(std::isfinite(value) ? std::clamp(value, -largest, largest) : value); });
  if (rounding != 0) return change([=](float value) { return narrowed_in_direction(value, type, rounding); });
  is_f16 ? change([](float value) { return narrowed_to_f16(value); })
         : change([](float value) { return narrowed_to_bf16(value); });
}

[[gnu::noinline]] void run_rounding(LaneFunction::Loop loop, const LaneData& data, int rounding) {
  std::fesetround(std::array{FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO}[rounding]);
  loop(data);
  std::fesetround(FE_TONEAREST);
}

void compute(Wave& wave, const LaneStep& step, const Arg* sources, Type type, Word* result, Word* carry) {
  vectorised([&] {
    const LaneFunction& function = *step.function;
    const std::size_t count = function.sources.size();
    std::array<Values, 4> rooms;  // NOLINT(*-member-init)
    LaneData data{.result = result, .carry = carry, .lanes = wave.lanes, .immediate = step.immediate, .set = wave.set};
    for (std::size_t i = 0; i < count; ++i) {
      data.sources[i] = fetch(wave, sources[i], !function.takes_subnormals, rooms[i].data());
    }
    if (function.shortcut != nullptr && function.shortcut(data)) return;
    if (!is_float(type)) return (step.clamp && function.clamped != nullptr ? function.clamped : function.loop)(data);

    const LaneFunction::Loop loop =
        function.ieee != nullptr && wave.mode.has(WaveMode::kIeee) ? function.ieee : function.loop;
    const int rounding = function.toward_zero ? 3 : type == Type::kBf16 ? 0 : wave.mode.rounding(type);
    rounding == 0 || function.approximate || function.toward_zero ? loop(data) : run_rounding(loop, data, rounding);
    if (!function.own_nans && may_have_nan(result, wave.lanes, type)) choose_nans(data, {sources, count}, type);
    if (type == Type::kBf16 && saturates(wave, type) && !function.approximate) undo_overflows(data, count);
    if (step.clamp || step.scale != 1) apply_output_modifiers(wave, step, result, type);
    if (is_half_float(type)) narrow(wave, result, type, rounding);
    if (wave.mode.flushes_results(type)) flush_subnormals(result, result, wave.lanes, type);
  });
}

/// A scalar result is lane 0's. A mask has zeros for the inactive lanes.
void commit(Wave& wave, const Arg& result, const Word* values, LaneMask active) {
  if (result.is_vector()) return write_lanes(wave, result, values, active);
  if (result.type != Type::kMask) return wave.write(result, values[0]);
  vectorised(
      [&] { wave.write(result, lanes_where(wave.lanes, [=](std::ptrdiff_t lane) { return values[lane]; }) & active); });
}

}  // namespace

void write_lanes(Wave& wave, const Arg& result, const Word* values, LaneMask active) {
  vectorised([&] {
    const int lanes = wave.lanes;
    Word* const to = wave.vector(result.reg);
    const int words = width_of(result.type) == 64 ? 2 : 1;
    if (active == wave.all_lanes() && result.bits == 32) {
      transform(values, to, words * lanes, [](Word bits) { return bits; });
      return;
    }
    Values chosen;  // NOLINT(*-member-init)
    spread(active, lanes, chosen.data());
    const int rest = 32 - result.bits;
    const int above = rest - result.shift;
    const Word extended = result.rest == Arg::Rest::kSignExtended ? ~Word{0} << result.shift : result.part();
    const Word written = result.rest == Arg::Rest::kKept ? result.part() : ~Word{0};
    for (int first = 0; first < words * lanes; first += lanes) {
      for_all_lanes(lanes, [&](std::ptrdiff_t lane) {
        const Word placed = static_cast<Word>(static_cast<I32>(values[first + lane] << rest) >> above) & extended;
        to[first + lane] ^= (to[first + lane] ^ placed) & written & chosen.words[lane];
      });
    }
  });
}

void run_step(Wave& wave, const Args& args, const LaneStep& step) {
  const LaneMask active = wave.exec();
  Values result;  // NOLINT(*-member-init)
  Values carry;   // NOLINT(*-member-init)

  compute(wave, step, args.s.data(), args.d[0].type, result.data(), carry.data());
  commit(wave, args.d[0], result.data(), active);
  if (args.d[1].is_register()) commit(wave, args.d[1], step.function->has_carry ? carry.data() : result.data(), active);
}

void run_steps(Wave& wave, const Args& args, const LaneStep& first, const LaneStep& second) {
  std::array<Values, 2> results;  // NOLINT(*-member-init)
  compute(wave, first, args.s.data(), args.d[0].type, results[0].data(), nullptr);
  compute(wave, second, &args.s[3], args.d[1].type, results[1].data(), nullptr);
  if (args.d[0].reg != args.d[1].reg) {
    commit(wave, args.d[0], results[0].data(), wave.exec());
    return commit(wave, args.d[1], results[1].data(), wave.exec());
  }
  vectorised([&] {
    for_all_lanes(wave.lanes, [&](std::ptrdiff_t lane) { results[0].words[lane] |= results[1].words[lane] << 16; });
  });
  commit(wave, {.reg = args.d[0].reg, .words = 1, .kind = args.d[0].kind}, results[0].data(), wave.exec());
}

}  // namespace wavemma::engine
