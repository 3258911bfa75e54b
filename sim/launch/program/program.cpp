#include "wavemma/sim/launch/program/program.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "wavemma/sim/launch/instructions/decoder.h"
#include "wavemma/sim/launch/machine/workgroup.h"
#include "wavemma/support/error.h"

namespace wavemma::engine {
namespace {

constexpr std::uint64_t kPreloadPrologueBytes = 256;

Descriptor descriptor_of(const CodeObject& object, const KernelInfo& kernel) {
  Descriptor descriptor{};
  if (kernel.descriptor > object.image.size() || object.image.size() - kernel.descriptor < sizeof descriptor)
    throw Error(fmt::format("the descriptor of {} lies outside the code object", kernel.demangled));
  std::memcpy(&descriptor, &object.image[kernel.descriptor], sizeof descriptor);
  return descriptor;
}

/// The code from one function's or kernel's start to the next one's.
struct Routine {
  std::uint64_t begin;
  std::uint64_t end;
  bool is_kernel;
};

std::vector<Routine> routines_of(const CodeObject& object) {
  std::map<std::uint64_t, bool> starts;
  for (const Symbol& symbol : object.symbols) {
    if (symbol.is_function) starts[symbol.address] = false;
  }
  for (const KernelInfo& kernel : object.kernels)
    starts[kernel.descriptor + descriptor_of(object, kernel).entry_offset] = true;
  std::vector<Routine> routines;
  for (const Segment& segment : object.segments) {
    if (!segment.executable) continue;
    starts.try_emplace(segment.address, false);  // Assembly may begin with a subroutine that has no symbol.
    const std::uint64_t end = segment.address + segment.bytes;
    for (auto start = starts.lower_bound(segment.address); start != starts.end() && start->first < end; ++start) {
      const auto next = std::next(start);
      routines.push_back({start->first, next == starts.end() ? end : std::min(next->first, end), start->second});
    }
  }
  return routines;
}

/// Compilers divide with a reciprocal, and then correct its error.
void trust_corrected_reciprocals(std::span<Op> ops) {
  std::vector<int> scaled;
  for (Op& op : ops) {
    if (op.text.starts_with("v_div_scale")) scaled.push_back(op.args.d[0].reg);
    if (op.text.starts_with("v_rcp_") && std::erase(scaled, op.args.s[0].reg) != 0) op.is_approximate = false;
  }
}

void mark_loads_before_swaps(std::span<Op> ops) {
  constexpr std::size_t kReach = 128;
  for (std::size_t swap = 0; swap < ops.size(); ++swap) {
    const std::string_view text = ops[swap].text;
    if (text.find("_cmpst") == std::string_view::npos && text.find("_cmpswap") == std::string_view::npos) continue;
    for (std::size_t i = swap - std::min(swap, kReach); i < swap; ++i) {
      const Op& load = ops[i];
      const bool same_memory = (load.queue == Queue::kLds) == (ops[swap].queue == Queue::kLds);
      if (same_memory && load.queue != Queue::kNone && load.args.d[0].words == ops[swap].args.d[0].words)
        ops[i].precedes_swap = true;
    }
  }
}

/// A GPU would read v0 instead, or drop the result.
void check_allocation(std::span<Op> ops, const Descriptor& descriptor, const InstructionSet& set) {
  const RegisterRules& rules = set.registers;
  const int granule = set.has_both_waves && descriptor.wave() == 64 ? rules.vgpr_granule / 2 : rules.vgpr_granule;
  const int all = granule * static_cast<int>(descriptor.rsrc1 % 64 + 1);
  const bool shares_file = rules.has_agprs && rules.accumulates_in_vgprs;
  const int agprs = shares_file ? all - 4 * static_cast<int>(descriptor.rsrc3 % 64 + 1) : all;
  const auto is_beyond = [&](const Arg& arg) {
    return arg.is_vector() &&
           arg.reg + arg.words > (rules.has_agprs && arg.reg >= kFirstAgpr ? kFirstAgpr + agprs : all);
  };
  for (Op& op : ops) {
    const auto* const result = std::ranges::find_if(op.args.d, is_beyond);
    const auto* const source = std::ranges::find_if(op.args.s, is_beyond);
    if (result == op.args.d.end() && source == op.args.s.end()) continue;
    op.run = [arg = result != op.args.d.end() ? *result : *source, run = std::move(op.run)](Wave& wave,
                                                                                            const Args& args) {
      wave.report(FindingKind::kOutOfBounds, Severity::kError, 0, [&] {
        return fmt::format("uses {}, which the kernel's descriptor does not allocate", register_name(wave, arg));
      });
      run(wave, args);
    };
  }
}

std::string_view file_of(std::string_view place) { return place.substr(0, place.rfind(':')); }

/// A line of an installed package or a built-in header, such as one in Triton's `tl.sum`, tells its caller nothing.
bool is_users_own(std::string_view place) {
  return place.find("/site-packages/") == std::string::npos && !place.starts_with("/usr/") &&
         !place.starts_with("compat/");
}

}  // namespace

Program::Program(std::shared_ptr<const CodeObject> code, const KernelInfo& info, const Target& chip)
    : object(std::move(code)), kernel(info), target(chip), descriptor(descriptor_of(*object, info)) {
  std::uint64_t start = kernel.descriptor + descriptor.entry_offset;
  const std::vector<Routine> routines = routines_of(*object);
  const auto own = std::ranges::find(routines, start, &Routine::begin);
  if (own == routines.end()) throw Error(fmt::format("the descriptor of {} does not point at code", kernel.demangled));

  std::map<std::uint64_t, std::uint64_t> branches;
  const auto decode_routine = [&](const Routine& routine) {
    std::uint64_t address = routine.begin;
    std::vector<Disassembled> lines = object->disassemble(routine.begin, routine.end, descriptor.wave());
    ops.reserve(ops.size() + lines.size() + 1);
    for (Disassembled& line : lines) {
      Op& op = ops.emplace_back(Op{.address = address, .end = address + line.bytes, .text = std::move(line.text)});
      Word first_word = 0;
      std::memcpy(&first_word, &object->image[address], std::min<std::size_t>(4, routine.end - address));
      if (const auto to = decode_instruction(op, first_word, target, descriptor.wave(), facts)) branches[address] = *to;
      address = op.end;
    }
    // Its address is odd, so that it sorts before whatever follows and no branch finds it.
    ops.push_back({.run = [](Wave& wave, const Args&) { wave.jump_to(wave.op->end); },
                   .address = routine.end - 1,
                   .end = routine.end});
  };
  decode_routine(*own);
  const auto leaves = [&](const auto& branch) { return branch.second < own->begin || branch.second >= own->end; };
  const bool falls_through = std::ranges::none_of(ops, [](const Op& op) { return op.text.starts_with("s_endpgm"); });
  if (facts.jumps_indirectly || falls_through || std::ranges::any_of(branches, leaves)) {
    for (const Routine& routine : routines) {
      if (!routine.is_kernel) decode_routine(routine);
    }
    std::ranges::sort(ops, {}, &Op::address);
  }
  for (std::uint32_t number = 0; Op& op : ops) {
    op.number = number++;
    if (const auto branch = branches.find(op.address); branch != branches.end()) op.target = op_at(branch->second);
  }
  trust_corrected_reciprocals(ops);
  mark_loads_before_swaps(ops);
  check_allocation(ops, descriptor, *target.instruction_set);

  if (descriptor.preloaded_words() != 0 && target.instruction_set->dispatch.skips_preload_prologue)
    start += kPreloadPrologueBytes;
  entry = op_at(start);
  if (entry == nullptr) throw Error(fmt::format("{} has no instruction at its entry point", kernel.demangled));
}

const Op* Program::op_at(std::uint64_t address) const {
  const auto found = std::ranges::lower_bound(ops, address, {}, &Op::address);
  return found != ops.end() && found->address == address && address % 4 == 0 ? &*found : nullptr;
}

std::string Program::origin_of(const Op& op) const {
  const std::vector<std::string> frames = object->source_of(op.address);
  const auto own = std::ranges::find_if(frames, is_users_own);
  return own == frames.end() || file_of(*own) == file_of(frames.back()) ? "" : *own;
}

std::string Program::place_of(const Op& op) const {
  const std::vector<std::string> frames = object->source_of(op.address);
  if (!frames.empty()) return *std::ranges::find(frames, file_of(frames.back()), file_of);
  const Symbol* function = nullptr;
  for (const Symbol& symbol : object->symbols) {
    if (symbol.is_function && symbol.address <= op.address) function = &symbol;
  }
  if (function == nullptr) return fmt::format("{:#x}", op.address);
  return fmt::format("{}+{:#x}", function->name, op.address - function->address);
}

}  // namespace wavemma::engine
