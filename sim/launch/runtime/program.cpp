#include "wavemma/sim/launch/runtime/program.h"

#include <fmt/format.h>

#include <algorithm>

#include "wavemma/sim/launch/runtime/workgroup.h"
#include "wavemma/support/error.h"

namespace wavemma {
namespace {

const Builtin& matrix_builtin() {
  static const Builtin builtin{.wave_wide = [](const WaveCall& call) { call.workgroup->matrix_unit().run(call); }};
  return builtin;
}

/// The module has its own copies of the formats.
void use_own_formats(std::vector<CallValue>& values) {
  for (CallValue& value : values) {
    if (value.type.format != nullptr) value.type.format = &find_format(value.type.format->name);
  }
}

void bind_matrix_instruction(Site& site, Program& program) {
  std::vector<IntrinsicArgument> arguments;
  arguments.reserve(site.arguments.size());
  for (const CallValue& argument : site.arguments) arguments.push_back({argument.type.bits(), argument.constant});
  IntrinsicCall call = site.name == kMatrixAssembly
                           ? read_assembly_call(*program.target, program.wave, site.text, arguments)
                           : read_intrinsic_call(*program.target, program.wave, site.name, arguments);
  const auto known = std::ranges::find_if(
      program.operations, [&](const Operation& other) { return to_string(other) == to_string(call.operation); });
  site.builtin = &matrix_builtin();
  site.operands = std::move(call.operands);
  site.operation = known - program.operations.begin();
  if (known == program.operations.end()) program.operations.push_back(std::move(call.operation));
}

CallKind kind_of(const Builtin& builtin) {
  if (builtin.wave_wide) return CallKind::kWave;
  if (!builtin.per_lane) return CallKind::kNothing;
  return builtin.reads_memory ? CallKind::kLaneAfterStores : CallKind::kLane;
}

Binding bind_site(Site site, Program& program) {
  use_own_formats(site.arguments);
  use_own_formats(site.results);
  site.builtin = all_builtins().find(site.name);
  if (site.builtin == nullptr && !is_matrix_intrinsic(site.name) && site.name != kMatrixAssembly)
    throw Error(site.name);
  try {
    if (site.builtin == nullptr) bind_matrix_instruction(site, program);
    if (site.builtin->check) site.builtin->check(site, *program.target, program.wave);
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", site.name, error.what()));
  }
  const Binding binding{kind_of(*site.builtin), static_cast<int>(program.sites.size())};
  program.sites.push_back(std::move(site));
  return binding;
}

}  // namespace

Program make_program(IrModule& ir, const KernelHeader& kernel, const Target& target, int wave) {
  Program program{.header = kernel, .target = &target, .wave = wave};
  program.compiled = ir.compile(kernel.name, [&](CallSite site) { return bind_site({std::move(site)}, program); });
  if (!program.compiled.unsupported.empty()) {
    throw Error(fmt::format("the kernel {} uses what is not supported on {}:\n  {}", kernel.demangled, target.name,
                            fmt::join(program.compiled.unsupported, "\n  ")));
  }
  for (const Site& site : program.sites) {
    if (site.builtin->approximate) program.compiled.approximate.insert(site.name);
  }
  return program;
}

}  // namespace wavemma
