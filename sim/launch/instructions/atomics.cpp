// The atomic operations, which LDS, global memory and buffers share.
#include <fmt/core.h>

#include <cstring>
#include <map>

#include "wavemma/sim/launch/instructions/transfer.h"
#include "wavemma/sim/launch/instructions/values.h"
#include "wavemma/sim/launch/machine/wave.h"
#include "wavemma/support/error.h"

namespace wavemma::engine {
namespace {

using AtomicTable = std::map<std::string, AtomicOperation, std::less<>>;

/// Adds function(old, a) or function(old, a, b) on values of type T.
template <class T, class F>
void add_atomic(AtomicTable& table, std::string_view names, F /*function*/) {
  constexpr bool kTakesTwo = std::is_invocable_v<F, T, T, T>;
  const auto apply = [](U64 old, U64 a, [[maybe_unused]] U64 b) -> U64 {
    const auto value = [](U64 bits) { return std::bit_cast<T>(static_cast<Wrapping<T>>(bits)); };
    if constexpr (kTakesTwo) {
      return bits_of<T>(F{}(value(old), value(a), value(b)));
    } else {
      return bits_of<T>(F{}(value(old), value(a)));
    }
  };
  for (const std::string& name : expand(names)) table[name] = {apply, sizeof(T), kTakesTwo, name == "add_f32"};
}

/// `old_name` is CDNA's, which has `_x2` for 64 bits. The stems take a type, as in LDS and on RDNA.
template <class Narrow, class Wide, class F>
void add_both(AtomicTable& table, std::string_view old_name, std::string_view stems, F function) {
  const char* const kind = std::is_floating_point_v<Narrow> ? "f" : std::is_signed_v<Narrow> ? "i" : "{u,b}";
  add_atomic<Narrow>(table, fmt::format("{} {}_{}32", old_name, stems, kind), function);
  add_atomic<Wide>(table, fmt::format("{}{} {}_{}64", old_name, old_name.empty() ? "" : "_x2", stems, kind), function);
}

template <class T>
T float_sum(T old, T a) {
  const T sum = old + a;
  return !std::isnan(sum) ? sum : std::isnan(old) ? quieted(old) : std::isnan(a) ? quieted(a) : kInvalid<T>;
}

template <float (*kWiden)(Word), Word (*kNarrow)(float)>
constexpr auto kPairSum = [](U32 old, U32 a) {
  return kNarrow(float_sum(kWiden(old & 0xffff), kWiden(a & 0xffff))) |
         kNarrow(float_sum(kWiden(old >> 16), kWiden(a >> 16))) << 16;
};

const AtomicTable& all_atomics() {
  static const AtomicTable atomics = [] {
    AtomicTable table;
    add_both<U32, U64>(table, "swap", "{swap,wrxchg,storexchg}", [](auto /*old*/, auto a) { return a; });
    add_both<U32, U64>(table, "cmpswap", "{cmpswap,cmpstore}",
                       [](auto old, auto a, auto expected) { return old == expected ? a : old; });
    add_both<U32, U64>(table, "", "cmpst", [](auto old, auto expected, auto a) { return old == expected ? a : old; });
    add_both<U32, U64>(table, "add", "add", [](auto old, auto a) { return old + a; });
    add_both<U32, U64>(table, "sub", "sub", [](auto old, auto a) { return old - a; });
    add_both<U32, U64>(table, "", "rsub", [](auto old, auto a) { return a - old; });
    add_both<U32, U64>(table, "", "cond_sub", [](auto old, auto a) { return old >= a ? old - a : old; });
    add_both<U32, U64>(table, "", "{csub,sub_clamp}", [](auto old, auto a) { return old - std::min(old, a); });
    add_both<U32, U64>(table, "", "wrap", [](auto old, auto a, auto b) { return old >= a ? old - a : old + b; });
    add_both<U32, U64>(table, "inc", "inc", [](auto old, auto limit) { return old >= limit ? 0 : old + 1; });
    add_both<U32, U64>(table, "dec", "dec",
                       [](auto old, auto limit) { return old == 0 || old > limit ? limit : old - 1; });
    add_both<U32, U64>(table, "and", "and", [](auto old, auto a) { return old & a; });
    add_both<U32, U64>(table, "or", "or", [](auto old, auto a) { return old | a; });
    add_both<U32, U64>(table, "xor", "xor", [](auto old, auto a) { return old ^ a; });
    add_both<U32, U64>(table, "", "mskor", [](auto old, auto mask, auto a) { return (old & ~mask) | a; });
    constexpr auto kMin = [](auto old, auto a) { return std::min(old, a); };
    constexpr auto kMax = [](auto old, auto a) { return std::max(old, a); };
    add_both<U32, U64>(table, "umin", "min", kMin);
    add_both<I32, I64>(table, "smin", "min", kMin);
    add_both<U32, U64>(table, "umax", "max", kMax);
    add_both<I32, I64>(table, "smax", "max", kMax);

    add_both<float, double>(table, "", "add", [](auto old, auto a) { return float_sum(old, a); });
    add_both<float, double>(table, "", "min{,_num}", [](auto old, auto a) { return minimum_number(old, a); });
    add_both<float, double>(table, "", "max{,_num}", [](auto old, auto a) { return maximum_number(old, a); });
    add_both<float, double>(table, "", "{cmpswap,cmpstore}",
                            [](auto old, auto a, auto expected) { return old == expected ? a : old; });
    add_both<float, double>(table, "", "cmpst",
                            [](auto old, auto expected, auto a) { return old == expected ? a : old; });
    add_atomic<U32>(table, "pk_add_f16", kPairSum<widened_f16, narrowed_to_f16>);
    add_atomic<U32>(table, "pk_add_bf16", kPairSum<widened_bf16, narrowed_to_bf16>);
    return table;
  }();
  return atomics;
}

}  // namespace

AtomicOperation atomic_operation(std::string_view name) {
  const auto found = all_atomics().find(name);
  if (found == all_atomics().end()) throw Error("");
  return found->second;
}

std::string atomic_names(std::string_view prefix, std::string_view infix) {
  std::string names;
  for (const auto& entry : all_atomics()) {
    const std::string_view name = entry.first;
    const std::size_t type = std::min(name.rfind('_'), name.size());
    names += fmt::format("{}{}{}{} ", prefix, name.substr(0, type), infix, name.substr(type));
  }
  return names;
}

void update(Wave& wave, const Access& access, const AtomicOperation& operation, const Arg& a, const Arg& b,
            const Arg& result, bool flushes_f32) {
  const int words = operation.bytes / 4;
  const auto flush = [&](U64 bits) {
    return flushes_f32 && operation.adds_f32 ? bits_of(flushed(std::bit_cast<float>(static_cast<Word>(bits)))) : bits;
  };
  const auto operand = [&](const Arg& arg, int lane) {
    return wave.read(arg, lane) | (words == 2 ? U64{wave.read(arg, lane, 1)} << 32 : 0);
  };
  for_each_lane(result.is_vector() ? wave.exec() : access.lanes, [&](int lane) {
    U64 old = 0;
    if (has_lane(access.lanes, lane) && access.pointers[lane] != nowhere(Use::kAtomic)) {
      if (const U64 excess = access.addresses[lane] % operation.bytes; excess != 0) {
        wave.report(FindingKind::kMisalignedAtomic, Severity::kError, lane, [&] {
          return fmt::format("updates {} bytes at an address that is {} past a multiple of {}", operation.bytes, excess,
                             operation.bytes);
        });
      }
      const int bytes = has_lane(access.tail_lanes, lane) ? access.tail_bytes : operation.bytes;
      std::memcpy(&old, access.pointers[lane], bytes);
      const U64 changed = flush(operation.apply(flush(old), flush(operand(a, lane)), operand(b, lane)));
      std::memcpy(access.pointers[lane], &changed, bytes);
    }
    if (!result.is_vector()) return wave.write(result, old);
    for (int word = 0; word < words; ++word) wave.vector(result.reg + word)[lane] = static_cast<Word>(old >> 32 * word);
  });
}

}  // namespace wavemma::engine
