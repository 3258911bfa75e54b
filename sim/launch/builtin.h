// How the runtime supplies an intrinsic or a function of the device libraries.
//
//     table.add_elementwise("llvm.amdgcn.rcp", [](const LaneCall& call) {
//       const Format& format = *call.result_type().format;
//       call.set_result_code(encode(format, 1 / to_double(format, call.code(0))));
//     }).approximate = true;
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>

#include "wavemma/isa/modifiers.h"
#include "wavemma/isa/targets/target.h"
#include "wavemma/sim/launch/call_site.h"

namespace wavemma {

class Workgroup;

/// The lanes of one wave at one call site.
struct WaveCall {
  const CallSite* site = nullptr;
  const Target* target = nullptr;
  int wave = 64;                ///< The wave size.
  std::uint64_t active = 0;     ///< The lanes that have come here. Only they have arguments and take results.
  std::byte* values = nullptr;  ///< Each lane's arguments and results, `stride` bytes apart.
  std::size_t stride = 0;
  int wave_index = 0;  ///< Within the workgroup.
  Workgroup* workgroup = nullptr;
  Mode mode;  ///< The wave's MODE register.

  [[nodiscard]] bool is_active(int lane) const { return lane >= 0 && lane < wave && ((active >> lane) & 1) != 0; }
  [[nodiscard]] int first_active() const { return std::countr_zero(active); }
};

/// One lane's share of a call: `LaneCall{wave_call, lane}`. Results do not overlap arguments.
struct LaneCall {
  const WaveCall& wave;
  int lane = 0;
  /// The element that an elementwise builtin is to compute. A scalar argument goes with every element.
  int element = 0;

  [[nodiscard]] const ValueType& type(int argument) const { return wave.site->arguments[argument].type; }
  [[nodiscard]] const ValueType& result_type(int field = 0) const { return wave.site->results[field].type; }

  /// The whole value.
  [[nodiscard]] std::span<const std::byte> bytes(int argument) const { return whole(wave.site->arguments[argument]); }
  [[nodiscard]] std::span<std::byte> result_bytes(int field = 0) const { return whole(wave.site->results[field]); }

  /// The current element's bits, zero-extended. For elements of 1 bit, or of whole bytes up to 8.
  [[nodiscard]] Code code(int argument) const {
    const ValueType& t = type(argument);
    const int bit = t.elements > 1 ? element * t.element_bits : 0;
    Code code = 0;
    std::memcpy(&code, &bytes(argument)[bit / 8], (t.element_bits + 7) / 8);
    return t.element_bits == 1 ? (code >> (bit % 8)) & 1 : code;
  }
  void set_result_code(Code code, int field = 0) const {
    const ValueType& t = result_type(field);
    const int bit = t.elements > 1 ? element * t.element_bits : 0;
    std::byte& first = result_bytes(field)[bit / 8];
    if (t.element_bits == 1) code = (bit % 8 == 0 ? 0 : std::to_integer<Code>(first)) | ((code & 1) << (bit % 8));
    std::memcpy(&first, &code, (t.element_bits + 7) / 8);
  }

  /// The whole argument as a T; bytes that it lacks are zero.
  template <class T>
  [[nodiscard]] T get(int argument) const {
    const std::span<const std::byte> from = bytes(argument);
    T value{};
    std::memcpy(&value, from.data(), from.size() < sizeof value ? from.size() : sizeof value);
    return value;
  }
  /// The whole result, from the low bytes of a T that is at least as large.
  template <class T>
  void set_result(const T& value, int field = 0) const {
    const std::span<std::byte> to = result_bytes(field);
    std::memcpy(to.data(), &value, to.size() < sizeof value ? to.size() : sizeof value);
  }

  /// Reads or writes where a pointer argument points, in any address space, with every check of a kernel's own access.
  /// What cannot be read is zero. For wave-wide builtins, and for a lane's private memory.
  void load(int pointer_argument, std::span<std::byte> to) const;
  void store(int pointer_argument, std::span<const std::byte> from) const;

 private:
  [[nodiscard]] std::span<std::byte> whole(const CallValue& value) const {
    return {wave.values + lane * wave.stride + value.offset, static_cast<std::size_t>(value.type.bytes())};
  }
};

/// Calls body(LaneCall) for each active lane, in ascending order.
void for_each_lane(const WaveCall& call, const auto& body) {
  for (std::uint64_t rest = call.active; rest != 0; rest &= rest - 1) body(LaneCall{call, std::countr_zero(rest)});
}

using LaneFunction = std::function<void(const LaneCall&)>;
using WaveFunction = std::function<void(const WaveCall&)>;

/// With neither function, a call does nothing and gives zero. The functions run on many threads at once, in the default
/// floating-point environment, and write the whole result of each active lane. An Error that they throw ends the
/// launch.
struct Builtin {
  LaneFunction per_lane;      ///< Each lane calls it as it passes. `active` means nothing here.
  WaveFunction wave_wide;     ///< Called once, when the wave's active lanes have all arrived.
  bool elementwise = false;   ///< per_lane is called for each element of the first result.
  bool approximate = false;   ///< A GPU's result may differ in the last bits. The report names the builtin.
  bool reads_memory = false;  ///< per_lane reads memory that other lanes write, so their earlier stores come first.
  /// Called for each site before the run. Throws Error, with the reason, for types or constants that are not supported.
  std::function<void(const CallSite&, const Target&, int wave)> check;
};

/// Builtins by CallSite::name. Adding a name again replaces its builtin.
///
/// Compiled code does these without the table: integer intrinsics that no target owns (`llvm.smax`, `llvm.ctpop`),
/// `llvm.vector.reduce.*`, and `llvm.` + `fabs copysign fma fmuladd sqrt floor ceil trunc rint nearbyint round
/// roundeven fptosi.sat fptoui.sat`. Ids, barriers, hints and memory operations have their builtins beside the engine.
class BuiltinTable {
 public:
  Builtin& add(std::string_view name, Builtin builtin) { return builtins_[std::string(name)] = std::move(builtin); }
  Builtin& add_per_lane(std::string_view name, LaneFunction f) { return add(name, {.per_lane = std::move(f)}); }
  Builtin& add_elementwise(std::string_view name, LaneFunction f) {
    return add(name, {.per_lane = std::move(f), .elementwise = true});
  }
  Builtin& add_wave_wide(std::string_view name, WaveFunction f) { return add(name, {.wave_wide = std::move(f)}); }
  Builtin& add_no_op(std::string_view name) { return add(name, {}); }

  [[nodiscard]] const Builtin* find(std::string_view name) const {
    const auto found = builtins_.find(name);
    return found == builtins_.end() ? nullptr : &found->second;
  }

 private:
  std::map<std::string, Builtin, std::less<>> builtins_;
};

/// Every builtin. runtime/builtins.cpp lists the files that add them.
[[nodiscard]] const BuiltinTable& all_builtins();

}  // namespace wavemma
