#include "wavemma/sim/launch/runtime/kernarg.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "wavemma/sim/launch/address_map.h"
#include "wavemma/support/error.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

using Kind = KernelArgument::Kind;

constexpr int kImplicitArgumentBytes = 256;
constexpr int kDispatchPacketBytes = 64;

void put(std::span<std::byte> to, std::int64_t offset, int bytes, std::uint64_t value) {
  std::memcpy(&to[offset], &value, std::min<std::size_t>(bytes, sizeof value));
}

std::string describe(const ValueType& type) {
  if (type.address_space) return type.bits() == 64 ? "pointer" : "pointer that is not to global memory";
  return type.format != nullptr ? std::string(type.format->name) : fmt::format("i{}", type.bits());
}

std::string describe(const KernelParameter& parameter) {
  std::vector<std::string> fields;
  for (const ParameterField& field :
       std::span(parameter.fields).first(std::min<std::size_t>(parameter.fields.size(), 32))) {
    fields.push_back(describe(field.type));
  }
  if (fields.size() < parameter.fields.size()) fields.emplace_back("...");
  return fields.size() == 1 ? fields.front() : fmt::format("struct {{{}}}", fmt::join(fields, ", "));
}

std::string_view describe(const KernelArgument& argument) {
  if (argument.kind == Kind::kScalar) return argument.format->name;
  if (argument.kind == Kind::kBytes) return "bytes";
  return argument.kind == Kind::kNull ? "null" : "a buffer";
}

/// C++ wraps bf16, f16 and fp8 in structs that the IR knows as integers, so a narrow float fits an integer of its size.
bool fits(const KernelArgument& argument, const ValueType& type) {
  if (argument.kind == Kind::kBytes) return false;
  if (argument.kind != Kind::kScalar) return type.address_space && (type.bits() == 64 || argument.kind == Kind::kNull);
  const Format& format = *argument.format;
  if (type.address_space || format.storage_bytes() != type.bytes()) return false;
  if (type.format != nullptr) return format == *type.format;
  return type.bits() == 1 ? argument.code <= 1 : format.is_integer() || format.width() <= 16;
}

void append_leaves(const KernelArgument& argument, std::vector<const KernelArgument*>& leaves) {
  if (argument.kind != Kind::kStruct) leaves.push_back(&argument);
  for (const KernelArgument& field : argument.fields) append_leaves(field, leaves);
}

void pass_argument(const KernelArgument& argument, std::size_t position, const KernelParameter& parameter,
                   std::span<std::byte> segment, const BufferPlacer& place) {
  const auto name_of = [&](const KernelArgument& part) {
    return part.name.empty() ? fmt::format("argument {}", position + 1)
                             : fmt::format("argument {} ({})", position + 1, part.name);
  };
  const auto refusal = [&](std::string_view cause) {
    return Error(fmt::format("{} {}, but the parameter's type is {} ({} bytes)", name_of(argument), cause,
                             describe(parameter), parameter.bytes));
  };
  if (argument.kind == Kind::kBytes) {
    if (std::ssize(argument.memory) != parameter.bytes)
      throw refusal(fmt::format("has {} bytes", argument.memory.size()));
    std::ranges::copy(argument.memory, segment.begin() + parameter.offset);
    return;
  }
  std::vector<const KernelArgument*> leaves;
  append_leaves(argument, leaves);
  std::size_t used = 0;
  for (const ParameterField& field : parameter.fields) {
    const KernelArgument* const leaf = used < leaves.size() ? leaves[used] : nullptr;
    if (leaf == nullptr || !fits(*leaf, field.type)) {
      if (field.may_be_padding) continue;
      if (leaf == nullptr) throw refusal("has too few fields");
      throw refusal(leaf == &argument ? fmt::format("is {}", describe(*leaf))
                                      : fmt::format("has {} as field {}", describe(*leaf), used + 1));
    }
    const bool is_buffer = leaf->kind != Kind::kScalar && leaf->kind != Kind::kNull;
    put(segment, field.offset, field.type.bytes(), is_buffer ? place(*leaf, name_of(*leaf)) : leaf->code);
    ++used;
  }
  if (used < leaves.size()) throw refusal("has too many fields");
}

/// As code object version 5 lays them out. Version 4 has only offsets and services there, which are zero.
void put_implicit_arguments(std::span<std::byte> to, const LaunchOptions& options) {
  for (int axis = 0; axis < 3; ++axis) {
    put(to, 4 * axis, 4, options.grid[axis]);
    put(to, 12 + 2 * axis, 2, options.block[axis]);
  }
  put(to, 64, 2, dimensions_of(options));
  put(to, 120, 4, options.shared_bytes);
  put(to, 192, 4, kPrivateAperture);
  put(to, 196, 4, kLdsAperture);
}

}  // namespace

std::vector<std::byte> kernarg_segment(const Program& program, const LaunchOptions& options,
                                       std::span<const KernelArgument> arguments, const BufferPlacer& place) {
  const std::vector<KernelParameter>& parameters = program.compiled.layout.parameters;
  if (arguments.size() != parameters.size()) {
    std::vector<std::string> types(parameters.size());
    std::ranges::transform(parameters, types.begin(),
                           [](const KernelParameter& parameter) { return describe(parameter); });
    throw Error(fmt::format("the kernel {} takes {} ({}), not {}", program.header.demangled,
                            quantity(std::ssize(types), "argument"), fmt::join(types, ", "), arguments.size()));
  }
  std::vector<std::byte> segment(implicit_arguments_offset(program) + kImplicitArgumentBytes);
  for (std::size_t i = 0; i < arguments.size(); ++i) pass_argument(arguments[i], i, parameters[i], segment, place);
  if (program.header.code_object_version >= 5)
    put_implicit_arguments(std::span(segment).last(kImplicitArgumentBytes), options);
  return segment;
}

std::int64_t implicit_arguments_offset(const Program& program) {
  return (program.compiled.layout.kernarg_bytes + 7) / 8 * 8;
}

std::vector<std::byte> dispatch_packet(const Program& program, const LaunchOptions& options) {
  std::vector<std::byte> packet(kDispatchPacketBytes);
  put(packet, 2, 2, dimensions_of(options));
  for (int axis = 0; axis < 3; ++axis) {
    put(packet, 4 + 2 * axis, 2, options.block[axis]);
    put(packet, 12 + 4 * axis, 4, options.grid[axis] * options.block[axis]);
  }
  put(packet, 24, 4, program.compiled.layout.private_bytes);
  put(packet, 28, 4, program.compiled.layout.static_lds_bytes + options.shared_bytes);
  put(packet, 40, 8, window_address(kKernargWindow));
  return packet;
}

int dimensions_of(const LaunchOptions& options) {
  return options.grid.z * options.block.z > 1 ? 3 : options.grid.y * options.block.y > 1 ? 2 : 1;
}

}  // namespace wavemma
