#include "wavemma/validation/device/probe.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "wavemma/isa/assembly.h"
#include "wavemma/isa/builtin_call.h"
#include "wavemma/layouts/virtual.h"
#include "wavemma/support/error.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

using enum Operand;

constexpr std::string_view kPrelude = R"(// Probes written by wavemma. A workgroup is one wave, and runs one case.
#ifndef __global__
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#endif

template <int kCount>
using words = unsigned __attribute__((ext_vector_type(kCount)));

// A lane's registers, as whatever type a parameter has. Volatile loads stay whole, and stay behind a change of MODE.
template <int kLanes, int kCount>
struct Loaded {
  const volatile unsigned* first;

  template <class T>
  __device__ operator T() const {
    words<sizeof(T) / 4> all = {};
#pragma unroll
    for (int i = 0; i < kCount; ++i) all[i] = first[i * kLanes];
    // A 64-bit index must not be seen as two halves, or its shift would not become index_key.
    T value = __builtin_bit_cast(T, all);
    if constexpr (__is_same(T, unsigned long)) asm("" : "+v"(value));
    return value;
  }
};

template <int kLanes, class T>
__device__ void store(unsigned* first, T d) {
  const auto all = __builtin_bit_cast(words<sizeof(T) / 4>, d);
#pragma unroll
  for (int i = 0; i < int{sizeof(T) / 4}; ++i) first[i * kLanes] = all[i];
}
)";

std::vector<Operand> inputs_of(const Instruction& instruction) {
  std::vector<Operand> inputs(kAllOperands.begin(), kAllOperands.end());
  std::erase_if(inputs, [&](Operand operand) { return operand == kD || !instruction.has(operand); });
  return inputs;
}

/// Only RDNA's modifiers need this. Its hardware waits for a matrix result by itself, so no padding follows.
std::string assembly_call(const Operation& op) {
  const Instruction& i = *op.instruction;
  const auto type = [&](Operand operand) {
    const int count = op.register_count(operand);
    return count == 1 ? "unsigned" : fmt::format("words<{}>", count);
  };
  return fmt::format(R"(__device__ {2} mma({0} a, {1} b, {2} c{3}) {{
  asm("{4} %0, %1, %2, {5} {6}" : "+v"(c) : "v"(a), "v"(b){7});
  return c;
}})",
                     type(kA), type(kB), type(kC), i.sparse ? ", unsigned index" : "", i.mnemonic,
                     i.sparse ? "%3" : "%0", to_string(op.modifiers), i.sparse ? R"(, "v"(index))" : "");
}

/// An operand of a virtual instruction in which every byte is its own number within the lane.
Registers numbered_bytes(const Operation& op, Operand operand) {
  Registers numbers = Registers::zeros(op.register_count(operand), op.instruction->wave);
  for (int reg = 0; reg < numbers.count(); ++reg) numbers.at(reg, 0) = 0x03020100 + 0x04040404 * reg;
  return numbers;
}

/// The expression for the bytes of `operand` that `numbers` lists.
std::string pick_bytes(Operand operand, const Registers& numbers) {
  std::vector<Code> bytes(4 * static_cast<std::size_t>(numbers.count()));
  for (int byte = 0; byte < std::ssize(bytes); ++byte) bytes[byte] = numbers.read({0, byte / 4, byte % 4 * 8}, 8);
  return fmt::format("cast(__builtin_shufflevector({0}, {0}, {1}))", name_of(operand), fmt::join(bytes, ", "));
}

std::string virtual_call(const Operation& op) {
  const Instruction& i = *op.instruction;
  const Operation real = real_operation_of(op);
  const bool pairs_rows = real.instruction->sparse;
  std::string steps;
  for (int step = 0; step < i.recipe->count; ++step) {
    const WaveOperands lowered = lower_inputs(op, step, numbered_bytes(op, kA), numbered_bytes(op, kB));
    const std::string index = pairs_rows ? fmt::format(", __builtin_amdgcn_workitem_id_x() % 2 == 0 ? {:#x} : {:#x}",
                                                       lowered.index.at(0, 0), lowered.index.at(0, 1))
                                         : "";
    steps += fmt::format("  sums = real::mma({},\n                   {}, sums{});\n", pick_bytes(kA, lowered.a),
                         pick_bytes(kB, lowered.b), index);
  }
  return fmt::format(R"(namespace real {{
{0}
}}
template <int kCount, class T = {1}>
using vector = T __attribute__((ext_vector_type(kCount)));
__device__ vector<{2}> mma(vector<{3}, char> a, vector<{4}, char> b, vector<{2}> c) {{
  auto sums = {5};
{6}  return {7};
}})",
                     builtin_call(make_operation(*real.instruction)), i.d->is_integer() ? "int" : "float",
                     op.register_count(kC), 4 * op.register_count(kA), 4 * op.register_count(kB),
                     pairs_rows ? "vector<4>{c[0], 0, c[1], 0}" : "c", steps,
                     pairs_rows ? "sums.even + sums.odd" : "sums");
}

constexpr std::string_view kCast = R"(
template <class From>
struct Cast {
  From from;

  template <class T>
  __device__ operator T() const { return __builtin_bit_cast(T, from); }
};
template <class From>
__device__ Cast<From> cast(From from) { return {from}; }
)";

/// The device function `mma`, which takes the inputs in their order.
std::string mma_function(Operation op) {
  if (op.instruction->is_virtual()) return virtual_call(op);
  op.mode = {};
  return builtin_expresses(op) ? builtin_call(op, /*tied=*/true) : assembly_call(op);
}

std::string set_mode(const Mode& mode) {
  const auto set = [](std::string_view field, int first_bit, int bits, int value) {
    constexpr int kModeRegister = 1;
    return fmt::format("  __builtin_amdgcn_s_setreg(/*MODE.{}=*/{:#x}, {});\n", field,
                       kModeRegister | first_bit << 6 | (bits - 1) << 11, value);
  };
  std::string text;
  if (mode.fp_round != Mode{}.fp_round) text += set("fp_round", 0, 4, mode.fp_round);
  if (mode.fp_denorm != Mode{}.fp_denorm) text += set("fp_denorm", 4, 4, mode.fp_denorm);
  if (mode.fp16_ovfl) text += set("fp16_ovfl", 23, 1, 1);
  return text;
}

std::string probe_kernel(const Operation& op) {
  const int lanes = op.instruction->wave;
  std::vector<std::string> loads;
  int words = 0;
  for (const Operand operand : inputs_of(*op.instruction)) {
    loads.push_back(fmt::format("Loaded<{}, {}>{{in + {}}}", lanes, op.register_count(operand), words));
    words += lanes * op.register_count(operand);
  }
  return fmt::format(R"(
// {0}
namespace for_{1} {{
{2}
}}
extern "C" __global__ __attribute__((amdgpu_flat_work_group_size({3}, {3})))
void {1}(const unsigned* in, unsigned* out) {{
{4}  in += __builtin_amdgcn_workgroup_id_x() * {5} + __builtin_amdgcn_workitem_id_x();
  out += __builtin_amdgcn_workgroup_id_x() * {6} + __builtin_amdgcn_workitem_id_x();
  store<{3}>(out, for_{1}::mma({7}));
}}
)",
                     to_string(op), probe_name(op), mma_function(op), lanes, set_mode(op.mode), words,
                     lanes * op.register_count(kD), fmt::join(loads, ", "));
}

}  // namespace

std::optional<std::string> probe_obstacle(const Operation& operation) {
  const Instruction& i = *operation.instruction;
  // For a chip that LLVM 22 lacks, the source is written all the same, and a newer clang can compile it.
  if (i.newer_than_llvm_22 && !i.target->newer_than_llvm_22) return "LLVM 22 does not know this instruction";
  if (const std::string refused = to_string(refused_by_llvm(operation)); !refused.empty())
    return fmt::format("LLVM 22's assembler refuses {} on it", refused);
  const int byte_bits = operation.modifiers[Modifier::kOpSel] | operation.modifiers[Modifier::kOpSelHi];
  if (i.scaled() && (byte_bits & kBitC) != 0) return "LLVM 22 drops the third entry of op_sel and op_sel_hi";
  if (i.is_virtual() && (operation.mode.fp_round != Mode{}.fp_round || operation.mode.fp_denorm != Mode{}.fp_denorm) &&
      real_operation_of(operation).instruction->sparse) {
    return "LLVM 22 cannot keep the final addition out of reach of a changed fp_round or fp_denorm";
  }
  return std::nullopt;
}

std::string probe_name(const Operation& operation) {
  std::string name = fmt::format("probe_{}_w{}", operation.instruction->mnemonic, operation.instruction->wave);
  for (int number = 0; number < kModifierCount; ++number) {
    const auto modifier = static_cast<Modifier>(number);
    if (const int value = operation.modifiers[modifier]; value != 0)
      name += fmt::format("__{}_{}", name_of(modifier), value);
  }
  const std::string mode = to_string(operation.mode);
  for (const std::string_view field : split_words(mode)) name += "__" + replace_all(field, ":", "_");
  return name;
}

std::string probe_source(std::span<const Operation> operations) {
  std::string source(kPrelude);
  if (std::ranges::any_of(operations, &Instruction::is_virtual, &Operation::instruction)) source += kCast;
  for (const Operation& operation : operations) {
    if (const auto obstacle = probe_obstacle(operation))
      throw Error(fmt::format("{} has no probe: {}", to_string(operation), *obstacle));
    source += probe_kernel(operation);
  }
  return source;
}

WaveOperands as_probe_operands(const Operation& operation, WaveOperands operands) {
  const Instruction& i = *operation.instruction;
  if (!operands.c.present()) operands.c = Registers::zeros(operation.register_count(kC), i.wave);
  const Registers before = std::exchange(operands.d_before, {});
  const bool writes_half_words = i.rule_for(Role::kAccumulatorHalf) != nullptr;
  if (!writes_half_words) return operands;
  const std::uint32_t kept = operation.placement.accumulator_half == 0 ? 0xffff0000 : 0x0000ffff;
  for (std::size_t word = 0; word < operands.c.words.size(); ++word) {
    operands.c.words[word] = (operands.c.words[word] & ~kept) | (before.present() ? before.words.at(word) & kept : 0);
  }
  operands.d_before = operands.c;
  return operands;
}

std::vector<std::uint32_t> probe_input(const Operation& operation, std::span<const WaveOperands> cases) {
  std::vector<std::uint32_t> words;
  for (const WaveOperands& operands : cases) {
    for (const Operand operand : inputs_of(*operation.instruction)) {
      check_registers(operation, operand, operands[operand]);
      words.insert(words.end(), operands[operand].words.begin(), operands[operand].words.end());
    }
  }
  return words;
}

std::vector<Registers> probe_results(const Operation& operation, std::span<const std::uint32_t> out) {
  const int lanes = operation.instruction->wave;
  const std::size_t size = static_cast<std::size_t>(lanes) * operation.register_count(kD);
  std::vector<Registers> results;
  for (; out.size() >= size; out = out.subspan(size)) results.push_back({lanes, {out.begin(), out.begin() + size}});
  return results;
}

}  // namespace wavemma
