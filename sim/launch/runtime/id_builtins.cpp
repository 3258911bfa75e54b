#include <fmt/core.h>

#include "wavemma/sim/launch/address_map.h"
#include "wavemma/sim/launch/runtime/builtins.h"
#include "wavemma/sim/launch/runtime/kernarg.h"
#include "wavemma/sim/launch/runtime/workgroup.h"

namespace wavemma {
namespace {

using AlongAxis = std::int64_t (*)(const LaneCall&, int axis);

const LaunchOptions& options_of(const LaneCall& call) { return call.wave.workgroup->dispatch().options; }
const Program& program_of(const LaneCall& call) { return call.wave.workgroup->dispatch().program; }

std::int64_t local_id(const LaneCall& call, int axis) {
  return options_of(call).block.position(work_item_of(call))[axis];
}
std::int64_t local_size(const LaneCall& call, int axis) { return options_of(call).block[axis]; }
std::int64_t group_id(const LaneCall& call, int axis) { return call.wave.workgroup->position()[axis]; }
std::int64_t group_count(const LaneCall& call, int axis) { return options_of(call).grid[axis]; }
std::int64_t global_id(const LaneCall& call, int axis) {
  return group_id(call, axis) * local_size(call, axis) + local_id(call, axis);
}
std::int64_t global_size(const LaneCall& call, int axis) { return group_count(call, axis) * local_size(call, axis); }
std::int64_t zero(const LaneCall& /*call*/, int /*axis*/) { return 0; }

Builtin& add_value(BuiltinTable& table, std::string_view name, auto value) {
  return table.add_per_lane(
      name, [value](const LaneCall& call) { call.set_result(static_cast<std::uint64_t>(value(call))); });
}

void add_intrinsics(BuiltinTable& table, std::string_view name, AlongAxis value) {
  for (int axis = 0; axis < 3; ++axis) {
    add_value(table, fmt::format("llvm.amdgcn.{}.{}", name, "xyz"[axis]),
              [=](const LaneCall& call) { return value(call, axis); });
  }
}

void add_library_function(BuiltinTable& table, std::string_view name, AlongAxis value, std::int64_t beyond_z) {
  add_value(table, fmt::format("__ockl_get_{}", name), [=](const LaneCall& call) {
    const auto axis = call.get<std::uint32_t>(0);
    return axis < 3 ? value(call, static_cast<int>(axis)) : beyond_z;
  }).check = takes_arguments(1, 1);
}

}  // namespace

void add_id_builtins(BuiltinTable& table) {
  add_intrinsics(table, "workitem.id", local_id);
  add_intrinsics(table, "workgroup.id", group_id);
  // Each workgroup is a cluster of its own.
  add_intrinsics(table, "cluster.id", group_id);
  add_intrinsics(table, "cluster.workgroup.id", zero);
  add_intrinsics(table, "cluster.workgroup.max.id", zero);
  table.add_no_op("llvm.amdgcn.cluster.workgroup.flat.id");
  table.add_no_op("llvm.amdgcn.cluster.workgroup.max.flat.id");
  table.add_no_op("llvm.amdgcn.dispatch.id");

  add_library_function(table, "local_id", local_id, 0);
  add_library_function(table, "group_id", group_id, 0);
  add_library_function(table, "global_id", global_id, 0);
  add_library_function(table, "global_offset", zero, 0);
  add_library_function(table, "local_size", local_size, 1);
  add_library_function(table, "enqueued_local_size", local_size, 1);
  add_library_function(table, "num_groups", group_count, 1);
  add_library_function(table, "global_size", global_size, 1);
  add_value(table, "__ockl_get_local_linear_id", work_item_of).check = takes_arguments(0, 1);
  add_value(table, "__ockl_get_work_dim", [](const LaneCall& call) { return dimensions_of(options_of(call)); }).check =
      takes_arguments(0, 1);

  add_value(table, "llvm.amdgcn.wavefrontsize", [](const LaneCall& call) { return call.wave.wave; });
  add_value(table, "llvm.amdgcn.wave.id", [](const LaneCall& call) { return call.wave.wave_index; });
  add_value(table, "llvm.amdgcn.groupstaticsize",
            [](const LaneCall& call) { return program_of(call).compiled.layout.static_lds_bytes; });
  add_value(table, "llvm.amdgcn.dispatch.ptr",
            [](const LaneCall& /*call*/) { return window_address(kDispatchWindow); });
  add_value(table, "llvm.amdgcn.kernarg.segment.ptr",
            [](const LaneCall& /*call*/) { return window_address(kKernargWindow); });
  add_value(table, "llvm.amdgcn.implicitarg.ptr", [](const LaneCall& call) {
    return window_address(kKernargWindow) + implicit_arguments_offset(program_of(call));
  });
  add_value(table, "llvm.amdgcn.is.shared", [](const LaneCall& call) { return call.code(0) >> 32 == kLdsAperture; });
  add_value(table, "llvm.amdgcn.is.private",
            [](const LaneCall& call) { return call.code(0) >> 32 == kPrivateAperture; });
}

}  // namespace wavemma
