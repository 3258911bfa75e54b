// From the forms in which the vector ALU's instructions are written to the steps that run them.
#include <fmt/core.h>

#include "wavemma/sim/launch/instructions/vector_alu.h"
#include "wavemma/support/error.h"
#include "wavemma/support/text.h"

namespace wavemma::engine {
namespace {

constexpr auto kSuffixes = std::to_array<std::pair<std::string_view, Type>>({
    {"f16", Type::kF16},
    {"bf16", Type::kBf16},
    {"f32", Type::kF32},
    {"f64", Type::kF64},
    {"u16", Type::kU16},
    {"b16", Type::kU16},
    {"i16", Type::kI16},
    {"u32", Type::kU32},
    {"b32", Type::kU32},
    {"i32", Type::kI32},
    {"u64", Type::kU64},
    {"b64", Type::kU64},
    {"i64", Type::kI64},
    {"u24", Type::kU32},
    {"i24", Type::kI32},
});

std::vector<Type> suffixes_of(std::string_view mnemonic) {
  std::vector<Type> types;
  for (const std::string_view part : split(mnemonic, '_')) {
    const auto* const found = std::ranges::find(kSuffixes, part, &std::pair<std::string_view, Type>::first);
    if (found != kSuffixes.end()) types.push_back(found->second);
  }
  return types;
}

Arg in_half(Arg arg, bool high) {
  arg.bits = 16;
  if (high) arg.shift = 16;
  return arg;
}

/// One of the two registers of a packed 32-bit operand.
Arg in_word(const Decoding& in, Arg arg, bool high) {
  high = high && (arg.is_vector() || in.set.lanes.packs_scalar_pairs);
  if (!arg.is_register()) arg.value >>= high ? 32 : 0;
  if (high && arg.words == 2) ++arg.reg;
  arg.words = std::min<std::uint8_t>(arg.words, 1);
  return arg;
}

Arg take_source(Decoding& in, const LaneFunction& function, std::size_t i, const Arg& result) {
  const Type type = function.sources[i];
  if (function.accumulates && i + 1 == function.sources.size()) return typed(result, type);
  if (type == Type::kMask && in.operands_left() == 0) return in.lane_mask(kVcc);
  // A float that is only moved or classified is read as an integer, but its constants are still floats.
  const std::string_view name = in.statement.mnemonic;
  Arg arg = typed(in.take(static_cast<Field>(i)), type == Type::kU16 && name.ends_with("_f16")   ? Type::kF16
                                                  : type == Type::kU64 && name.ends_with("_f64") ? Type::kF64
                                                                                                 : type);
  arg.type = type;
  return arg;
}

Arg take_result(Decoding& in, const LaneFunction& function) {
  const bool is_scalar = in.statement.mnemonic.starts_with("s_");
  if (function.result != Type::kMask) return typed(in.take(Field::kDst), function.result);
  in.op.compares = true;
  if (is_scalar) return scalar_register(kScc);
  return in.operands_left() > function.sources.size() ? typed(in.take(), Type::kMask) : in.lane_mask(kExec);
}

LaneStep read_step(Decoding& in, const LaneFunction& function, std::span<Arg> sources) {
  in.op.is_pure = true;
  in.op.is_approximate = in.op.is_approximate || function.approximate;
  in.op.category =
      in.statement.mnemonic.starts_with("s_") ? InstructionClass::kScalarAlu : InstructionClass::kVectorAlu;
  return {
      .function = &function,
      .immediate = function.immediate != nullptr ? function.immediate(in, sources) : 0,
      .clamp = in.statement.has("clamp"),
      .scale = static_cast<float>(in.statement.number("mul", 1)) / static_cast<float>(in.statement.number("div", 1))};
}

void bind_steps(Decoding& in, const LaneStep& first, const LaneStep& second) {
  in.op.run = [first, second](Wave& wave, const Args& args) { run_steps(wave, args, first, second); };
}

void split_result(Decoding& in, const Arg& whole) {
  for (const bool high : {false, true})
    in.op.args.d[high] = width_of(whole.type) == 16 ? in_half(whole, high) : in_word(in, whole, high);
}

/// VOP3P. Each half of the result has its own selections and negations.
void bind_packed(Decoding& in, const LaneFunction& function) {
  const Arg result = take_result(in, function);
  split_result(in, result);
  const std::array selections{in.statement.list("op_sel"), in.statement.list("op_sel_hi", 1, 7)};
  const std::array negations{in.statement.list("neg_lo"), in.statement.list("neg_hi")};
  for (std::size_t i = 0; i < function.sources.size(); ++i) {
    const Arg source = take_source(in, function, i, result);
    for (const std::size_t half : {0, 1}) {
      const bool high = (selections[half] >> i & 1) != 0;
      Arg& arg = in.op.args.s[3 * half + i] =
          width_of(function.result) == 16 ? in_half(source, high) : in_word(in, source, high);
      arg.neg = (negations[half] >> i & 1) != 0;
    }
  }
  const LaneStep step = read_step(in, function, {});
  bind_steps(in, step, step);
}

/// The low half of the result comes from the first source, and the high half from the second.
void bind_pair(Decoding& in, const LaneFunction& function) {
  split_result(in, take_result(in, function));
  const Word selections = in.statement.list("op_sel");
  std::ignore = in.statement.has("op_sel_hi");  // `v_pk_mov_b32` has it, to no effect.
  for (const std::size_t i : {0, 1}) {
    Arg source = take_source(in, function, 0, {});
    source.field = static_cast<Field>(i);
    const bool high = (selections >> i & 1) != 0;
    in.op.args.s[3 * i] = width_of(source.type) == 16       ? in_half(source, high)
                          : width_of(function.result) == 32 ? in_word(in, source, high)
                                                            : source;
  }
  const LaneStep step = read_step(in, function, {});
  bind_steps(in, step, step);
}

/// Before RDNA, only the instructions that came with `op_sel` keep the other half of a 16-bit result's register.
bool keeps_other_half(const Decoding& in, const LaneFunction& function) {
  const std::string_view name = in.statement.mnemonic;
  if (in.set.lanes.keeps_high_half || name == "v_add_i16" || name == "v_sub_i16") return true;
  const bool is_old = function.accumulates || in.named("_legacy_") || in.named("madak") || in.named("madmk");
  return function.sources.size() == 3 && !is_old;
}

void select_parts(Decoding& in, const LaneFunction& function, Arg& result, std::span<Arg> sources) {
  Statement& statement = in.statement;
  const Word selections = statement.list("op_sel");
  for (std::size_t i = 0; i < sources.size(); ++i) {
    if (width_of(sources[i].type) == 16) sources[i] = in_half(sources[i], (selections >> i & 1) != 0);
    if (i < 2) read_selection(statement, i == 0 ? "src0_sel" : "src1_sel", sources[i]);
  }
  if (const std::optional<std::string_view> unused = statement.text_of("dst_unused")) {
    read_selection(statement, "dst_sel", result);
    result.rest = unused == "UNUSED_PAD"    ? Arg::Rest::kZero
                  : unused == "UNUSED_SEXT" ? Arg::Rest::kSignExtended
                                            : Arg::Rest::kKept;
  } else if (width_of(result.type) == 16 && result.is_vector() && keeps_other_half(in, function)) {
    result = in_half(result, (selections >> sources.size() & 1) != 0 || in.named("_mixhi_"));
  }
  if (function.accumulates && width_of(result.type) == 16)
    sources.back().shift = statement.has("dst_sel") ? 0 : result.shift;
}

/// Fills in d[0] and s[0] on, or for the second half of a dual instruction d[1] and s[3] on.
LaneStep read_operands(Decoding& in, const LaneFunction& function, std::size_t half) {
  Args& args = in.op.args;
  Arg& result = args.d[half] = take_result(in, function);
  if (function.has_carry) args.d[1] = typed(in.take(), Type::kMask);
  if (in.named("v_cmpx_") && result.reg != kExec) args.d[1] = in.lane_mask(kExec);
  const std::span sources = std::span(args.s).subspan(3 * half, function.sources.size());
  const bool is_mixed = in.named("_mix");
  const Word narrow = is_mixed ? in.statement.list("op_sel_hi") : 0;
  LaneFunction mixed;
  for (std::size_t i = 0; is_mixed && i < sources.size(); ++i)
    mixed.sources.push_back((narrow >> i & 1) == 0 ? Type::kF32 : in.named("bf16") ? Type::kBf16 : Type::kF16);
  for (std::size_t i = 0; i < sources.size(); ++i) sources[i] = take_source(in, is_mixed ? mixed : function, i, result);
  select_parts(in, function, result, sources);
  return read_step(in, function, sources);
}

}  // namespace

LaneFunctions::LaneFunctions(InstructionTable& table, std::string_view names, const std::vector<LaneFunction>& variants,
                             std::initializer_list<Type> choices) {
  for (const std::string& name : expand(names)) {
    const std::vector<Type> suffixes = suffixes_of(name);
    std::size_t choice = 0;
    if (choices.size() != 0)
      choice =
          std::ranges::find(choices, is_half_float(suffixes.back()) ? Type::kF32 : suffixes.back()) - choices.begin();
    auto function = std::make_shared<LaneFunction>(variants.at(choice));
    if (function->result == Type::kF32 && is_half_float(suffixes.front())) function->result = suffixes.front();
    for (Type& source : function->sources) {
      if (source == Type::kF32 && is_half_float(suffixes.back())) source = suffixes.back();
    }
    added_.emplace_back(function.get(), choice);
    table[name] = {[own = function.get()](Decoding& in) { bind_lane_function(in, *own); }, std::move(function)};
  }
}

void bind_lane_function(Decoding& in, const LaneFunction& function) {
  if (function.pairs) return bind_pair(in, function);
  if (in.statement.mnemonic.starts_with("v_pk_")) return bind_packed(in, function);
  in.op.run = [step = read_operands(in, function, 0)](Wave& wave, const Args& args) { run_step(wave, args, step); };
  in.op.chooses = width_of(function.result) == 32 && (in.named("_min") || in.named("_max") || in.named("_med3"));
}

void bind_dual(Decoding& first, Decoding& second) {
  const auto read_half = [](Decoding& in, std::size_t half) {
    const InstructionTable::Entry* const entry =
        all_instructions().find(replace_all(in.statement.mnemonic, "dual_", ""));
    if (entry == nullptr || !entry->lane_function) throw Error("");
    return read_operands(in, *entry->lane_function, half);
  };
  const LaneStep x = read_half(first, 0);
  bind_steps(first, x, read_half(second, 1));
}

void read_selection(Statement& statement, std::string_view modifier, Arg& arg) {
  const std::optional<std::string_view> part = statement.text_of(modifier);
  if (!part || part == "DWORD") return;
  arg.bits = part->starts_with("BYTE") ? 8 : 16;
  arg.shift = static_cast<std::uint8_t>(arg.bits * (part->back() - '0'));
}

}  // namespace wavemma::engine
