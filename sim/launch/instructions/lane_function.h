// An operation of the vector ALU is a function of one lane's values, and its C++ types are those of its operands:
//
//     alu.add("v_mad_u32_u16", [](U16 a, U16 b, U32 c) { return U32{a} * b + c; });
//     alu.add<float, double>("v_{pk_,}mul_{f16,f32,f64}", []<class T>(T a, T b) { return a * b; });
//
// In the second form each mnemonic takes the T that its last suffix names. A float holds an f16 or a bf16 where the
// mnemonic says so, a bool is a lane's bit of a mask, and a pair of results is a WithCarry. The encodings, modifiers,
// EXEC, MODE and NaNs are the business of vector_alu.cpp.
#pragma once

#include <type_traits>

#include "wavemma/sim/launch/instructions/decoder.h"
#include "wavemma/sim/launch/instructions/values.h"
#include "wavemma/sim/launch/machine/lanes.h"

namespace wavemma::engine {

/// A function may take it before its operands.
struct Context {
  int lane;
  Word immediate;
  const InstructionSet& set;
};

/// A value of 64 bits has its high words after all the low ones, as in the registers.
struct LaneData {
  std::array<const Word*, 4> sources;
  Word* result;
  Word* carry;
  int lanes;
  Word immediate;
  const InstructionSet* set;
};

struct LaneFunction {
  using Loop = void (*)(const LaneData&);

  Loop loop = nullptr;
  Loop clamped = nullptr;  ///< For integers with `clamp`, where it has an effect.
  Loop ieee = nullptr;     ///< With MODE.IEEE, where it has an effect.
  bool (*shortcut)(const LaneData&) =
      nullptr;  ///< For integers. It returns false unless it has done the work of `loop`.
  Type result = Type::kU32;
  bool has_carry = false;
  std::vector<Type> sources;

  bool accumulates = false;  ///< The last source is the destination.
  bool pairs = false;        ///< It is applied to each of two sources, and the results are packed.
  bool approximate = false;
  bool own_nans = false;          ///< It chooses the bits of a NaN itself.
  bool takes_subnormals = false;  ///< Whatever MODE says.
  bool toward_zero = false;       ///< Whatever MODE says.
  /// Reads modifiers of its own, for Context::immediate. It may also adjust the operands.
  Word (*immediate)(Decoding& in, std::span<Arg> sources) = nullptr;
};

namespace lane_loops {

template <class T>
[[gnu::always_inline]] inline T get(const Word* words, std::ptrdiff_t lane, int lanes) {
  if constexpr (sizeof(T) == 8) {
    return std::bit_cast<T>(words[lane] | U64{words[lane + lanes]} << 32);
  } else if constexpr (std::is_same_v<T, float>) {
    return std::bit_cast<float>(words[lane]);
  } else {
    return static_cast<T>(words[lane]);
  }
}

template <class T>
[[gnu::always_inline]] inline void put(const LaneData& data, std::ptrdiff_t lane, T value) {
  if constexpr (requires { value.carry; }) {
    put(data, lane, value.value);
    data.carry[lane] = value.carry;
  } else if constexpr (sizeof(T) == 8) {
    data.result[lane] = static_cast<Word>(std::bit_cast<U64>(value));
    data.result[lane + data.lanes] = static_cast<Word>(std::bit_cast<U64>(value) >> 32);
  } else if constexpr (sizeof(T) == 4) {
    data.result[lane] = std::bit_cast<Word>(value);
  } else {
    data.result[lane] = static_cast<U16>(value);
  }
}

template <class F, bool kTakesContext, class Result, class... Sources>
struct Shape {
  template <std::size_t... kIndex>
  static void run(const LaneData& shared, std::index_sequence<kIndex...> /*unused*/) {
    vectorised([&shared] {
      const LaneData data = shared;  // No store can change a copy.
      for_all_lanes(data.lanes, [&data](std::ptrdiff_t lane) {
        if constexpr (kTakesContext) {
          const Context context{static_cast<int>(lane), data.immediate, *data.set};
          put<Result>(data, lane, F{}(context, get<Sources>(data.sources[kIndex], lane, data.lanes)...));
        } else {
          put<Result>(data, lane, F{}(get<Sources>(data.sources[kIndex], lane, data.lanes)...));
        }
      });
    });
  }
  static void loop(const LaneData& data) { run(data, std::index_sequence_for<Sources...>()); }

  static LaneFunction describe() {
    return {.loop = loop,
            .result = type_of<ValueOf<Result>>(),
            .has_carry = !std::is_same_v<ValueOf<Result>, Result>,
            .sources = {type_of<Sources>()...}};
  }
};

template <class F, class Result, class... Sources>
Shape<F, false, Result, Sources...> shape_of(Result (F::*)(Sources...) const);
template <class F, class Result, class... Sources>
Shape<F, true, Result, Sources...> shape_of(Result (F::*)(const Context&, Sources...) const);

/// One description for each T, or the only one of a function that is no template.
template <class F, class... T>
std::vector<LaneFunction> describe() {
  if constexpr (sizeof...(T) == 0) {
    return {decltype(shape_of(&F::operator()))::describe()};
  } else {
    return {decltype(shape_of(&F::template operator()<T>))::describe()...};
  }
}

}  // namespace lane_loops

/// The operations that one call has added.
class LaneFunctions {
 public:
  /// `variants` are for the types of `choices`.
  LaneFunctions(InstructionTable& table, std::string_view names, const std::vector<LaneFunction>& variants,
                std::initializer_list<Type> choices);

  template <class Value>
  void set(Value LaneFunction::* member, std::type_identity_t<Value> value) const {
    for (const auto& entry : added_) entry.first->*member = value;
  }
  void set(LaneFunction::Loop LaneFunction::* member, const std::vector<LaneFunction>& variants) const {
    for (const auto& [function, choice] : added_) function->*member = variants[choice].loop;
  }

 private:
  std::vector<std::pair<LaneFunction*, std::size_t>> added_;
};

template <class... T>
class AddedFunctions : LaneFunctions {
 public:
  using LaneFunctions::LaneFunctions;

  template <class F>
  AddedFunctions& clamped(F /*function*/) {
    set(&LaneFunction::clamped, lane_loops::describe<F, T...>());
    return *this;
  }
  template <class F>
  AddedFunctions& in_ieee_mode(F /*function*/) {
    set(&LaneFunction::ieee, lane_loops::describe<F, T...>());
    return *this;
  }
  AddedFunctions& with(bool LaneFunction::* flag) {
    set(flag, true);
    return *this;
  }
  AddedFunctions& with_shortcut(decltype(LaneFunction::shortcut) shortcut) {
    set(&LaneFunction::shortcut, shortcut);
    return *this;
  }
  AddedFunctions& with_immediate(decltype(LaneFunction::immediate) read) {
    set(&LaneFunction::immediate, read);
    return *this;
  }
};

struct VectorAlu {
  template <class... T, class F>
  AddedFunctions<T...> add(std::string_view names, F /*function*/) {
    return {table, names, lane_loops::describe<F, T...>(), {type_of<T>()...}};
  }

  InstructionTable& table;
};

}  // namespace wavemma::engine
