// A load is done by each lane as it passes. What writes is done for the wave at once, lane 0 first.
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "wavemma/sim/launch/runtime/atomics.h"
#include "wavemma/sim/launch/runtime/buffer_resource.h"
#include "wavemma/sim/launch/runtime/builtins.h"
#include "wavemma/sim/launch/runtime/workgroup.h"
#include "wavemma/support/error.h"

namespace wavemma {
namespace {

constexpr Code kMaxBlockBytes = 1 << 24;

/// `atomicrmw`'s names for the buffer intrinsics' operations.
constexpr std::array<std::array<const char*, 2>, 17> kBufferAtomics{{{"swap", "xchg"},
                                                                     {"add", "add"},
                                                                     {"sub", "sub"},
                                                                     {"and", "and"},
                                                                     {"or", "or"},
                                                                     {"xor", "xor"},
                                                                     {"smax", "max"},
                                                                     {"smin", "min"},
                                                                     {"umax", "umax"},
                                                                     {"umin", "umin"},
                                                                     {"inc", "uinc_wrap"},
                                                                     {"dec", "udec_wrap"},
                                                                     {"cond.sub.u32", "usub_cond"},
                                                                     {"sub.clamp.u32", "usub_sat"},
                                                                     {"fadd", "fadd"},
                                                                     {"fmax", "fmax"},
                                                                     {"fmin", "fmin"}}};

Memory& memory_of(const LaneCall& call) { return call.wave.workgroup->memory(); }

Pointer advanced(Pointer pointer, Code bytes) {
  pointer.address += static_cast<std::int32_t>(bytes);
  if (pointer.space == AddressSpace::kLds) pointer.address &= 0xffffffff;
  pointer.in_range -= std::min(pointer.in_range, bytes & 0xffffffff);
  return pointer;
}

Builtin& add_load(BuiltinTable& table, std::string_view name, auto locate, Ordering ordering = Ordering::kPlain) {
  return table.add(
      name, {.per_lane =
                 [=](const LaneCall& call) { memory_of(call).read(call, locate(call), call.result_bytes(), ordering); },
             .reads_memory = true});
}

Builtin& add_in_lane_order(BuiltinTable& table, std::string_view name, auto body) {
  return table.add_wave_wide(name, [body](const WaveCall& call) { for_each_lane(call, body); });
}

void read_modify_write(const LaneCall& call, const Pointer& pointer, int operand, AtomicOperation operation) {
  const ValueType& type = call.type(operand);
  const int size = type.element_bits / 8;
  for (int element = 0; element < type.elements; ++element) {
    const LaneCall part{call.wave, call.lane, element};
    Pointer place = advanced(pointer, element * size);
    if (pointer.in_range < call.bytes(operand).size()) place.in_range = 0;
    Code value = 0;
    const std::span<std::byte> bytes = std::as_writable_bytes(std::span(&value, 1)).first(size);
    memory_of(call).read(call, place, bytes, Ordering::kAtomic);
    part.set_result_code(value);
    value = operation(type, value, part.code(operand));
    memory_of(call).write(call, place, bytes, Ordering::kAtomic);
  }
}

bool compare_and_swap(const LaneCall& call, Pointer pointer, int expected, int replacement) {
  if (pointer.in_range < call.result_bytes().size()) pointer.in_range = 0;
  memory_of(call).read(call, pointer, call.result_bytes(), Ordering::kAtomic);
  const bool equal = std::ranges::equal(call.result_bytes(), call.bytes(expected));
  if (equal) memory_of(call).write(call, pointer, call.bytes(replacement), Ordering::kAtomic);
  return equal;
}

std::size_t block_size(const LaneCall& call) {
  if (call.code(2) > kMaxBlockBytes) {
    call.wave.workgroup->fail(FindingKind::kOutOfBounds, call,
                              fmt::format("copies or fills {} bytes at once", call.code(2)));
    return 0;
  }
  return call.code(2);
}

/// Every lane reads before any writes.
void copy_blocks(const WaveCall& call) {
  std::vector<std::byte> all;
  for_each_lane(call, [&](const LaneCall& lane) {
    all.resize(all.size() + block_size(lane));
    lane.load(1, std::span(all).last(block_size(lane)));
  });
  std::span<const std::byte> rest = all;
  for_each_lane(call, [&](const LaneCall& lane) {
    lane.store(0, rest.first(block_size(lane)));
    rest = rest.subspan(block_size(lane));
  });
}

/// Reads `size` bytes and writes `written`, the rest being zeros.
void transfer(const LaneCall& call, const Pointer& from, const Pointer& to, std::size_t size, std::size_t written) {
  std::array<std::byte, 16> bytes{};
  memory_of(call).read(call, from, std::span(bytes).first(size));
  memory_of(call).write(call, to, std::span(bytes).first(written));
}

/// Arguments 1 and 2 are the wave's LDS address and the size. Each lane has a slot of one word or four.
void load_to_lds(const LaneCall& call, const Pointer& from, Code offset) {
  const std::size_t size = call.code(2);
  const Pointer base = pointer_argument({call.wave, call.wave.first_active()}, 1);
  transfer(call, from, advanced(base, offset + call.lane * (size <= 4 ? 4 : 16)), size, std::max<std::size_t>(size, 4));
}

void check_size_to_lds(const CallSite& site, const Target& /*target*/, int /*wave*/) {
  const std::uint64_t size = site.arguments[2].constant.value_or(0);
  if (size != 1 && size != 2 && size != 4 && size != 12 && size != 16)
    throw Error("the size must be 1, 2, 4, 12 or 16");
}

void add_pointer_builtins(BuiltinTable& table) {
  const auto first_argument = [](const LaneCall& call) { return pointer_argument(call, 0); };
  add_load(table, "load", first_argument);
  add_load(table, "load.atomic", first_argument, Ordering::kAtomic);
  add_in_lane_order(table, "store", [](const LaneCall& call) { call.store(0, call.bytes(1)); });
  add_in_lane_order(table, "store.atomic", [](const LaneCall& call) {
    memory_of(call).write(call, pointer_argument(call, 0), call.bytes(1), Ordering::kAtomic);
  });
  add_in_lane_order(table, "atomicrmw", [](const LaneCall& call) {
    read_modify_write(call, pointer_argument(call, 0), 1, find_atomic_operation(call.wave.site->text));
  }).check = [](const CallSite& site, const Target& /*target*/, int /*wave*/) {
    if (site.results.front().type.element_bits > 64) throw Error("elements may have at most 64 bits");
    std::ignore = find_atomic_operation(site.text);
  };
  add_in_lane_order(table, "cmpxchg", [](const LaneCall& call) {
    call.set_result(compare_and_swap(call, pointer_argument(call, 0), 1, 2), 1);
  });
  for (const char* const space : {"global", "flat"}) {
    for (const char* const name : {"fmax", "fmin"}) {
      add_in_lane_order(table, fmt::format("llvm.amdgcn.{}.atomic.{}.num", space, name), [name](const LaneCall& call) {
        read_modify_write(call, pointer_argument(call, 0), 1, find_atomic_operation(name));
      });
    }
  }
  for (const char* const name : {"llvm.memcpy", "llvm.memcpy.inline", "llvm.memmove"})
    table.add_wave_wide(name, copy_blocks);
  for (const char* const name : {"llvm.memset", "llvm.memset.inline"}) {
    add_in_lane_order(table, name, [](const LaneCall& call) {
      call.store(0, std::vector(block_size(call), call.get<std::byte>(1)));
    });
  }
}

void add_transfers(BuiltinTable& table) {
  for (const char* const name : {"llvm.amdgcn.load.to.lds", "llvm.amdgcn.global.load.lds"}) {
    add_in_lane_order(table, name, [](const LaneCall& call) {
      load_to_lds(call, advanced(pointer_argument(call, 0), call.code(3)), call.code(3));
    }).check = check_size_to_lds;
  }
  for (const int bits : {8, 32, 64, 128}) {
    const auto copy = [bits](int from) {
      return [=](const LaneCall& call) {
        transfer(call, advanced(pointer_argument(call, from), call.code(2)),
                 advanced(pointer_argument(call, 1 - from), call.code(2)), bits / 8, bits / 8);
      };
    };
    add_in_lane_order(table, fmt::format("llvm.amdgcn.global.load.async.to.lds.b{}", bits), copy(0));
    add_in_lane_order(table, fmt::format("llvm.amdgcn.global.store.async.from.lds.b{}", bits), copy(1));
  }
}

/// The offsets start at argument `first`: an index if `indexed`, then the lane's offset and the scalar one.
Pointer buffer_arguments(const LaneCall& call, int resource, int first, bool indexed, std::uint32_t immediate = 0) {
  BufferOffsets offsets;
  if (indexed) offsets.index = call.get<std::uint32_t>(first++);
  offsets.offset = call.get<std::uint32_t>(first) + immediate;
  offsets.scalar_offset = call.get<std::uint32_t>(first + 1);
  return locate_in_buffer(*call.wave.target, call.get<ResourceBits>(resource), offsets);
}

void add_buffer_builtins(BuiltinTable& table, std::string_view family) {
  const bool indexed = family.starts_with("struct");
  const auto name = [&](std::string_view rest) { return fmt::format("llvm.amdgcn.{}.{}", family, rest); };
  const auto locate = [indexed](const LaneCall& call, int resource = 0) {
    return buffer_arguments(call, resource, resource + 1, indexed);
  };
  add_load(table, name("buffer.load"), locate);
  add_load(table, name("atomic.buffer.load"), locate, Ordering::kAtomic);
  add_in_lane_order(table, name("buffer.store"),
                    [=](const LaneCall& call) { memory_of(call).write(call, locate(call, 1), call.bytes(0)); });
  add_in_lane_order(table, name("buffer.atomic.cmpswap"),
                    [=](const LaneCall& call) { compare_and_swap(call, locate(call, 2), 1, 0); });
  for (const auto& [own_name, llvm_name] : kBufferAtomics) {
    add_in_lane_order(table, name("buffer.atomic.") + own_name,
                      [=, operation = find_atomic_operation(llvm_name)](const LaneCall& call) {
                        read_modify_write(call, locate(call, 1), 0, operation);
                      });
  }
  add_in_lane_order(table, name("buffer.load.lds"), [=](const LaneCall& call) {
    const auto immediate = call.get<std::uint32_t>(indexed ? 6 : 5);
    load_to_lds(call, buffer_arguments(call, 0, 3, indexed, immediate), immediate);
  }).check = check_size_to_lds;
}

/// In address space 7 the resource follows an offset of 0.
void make_buffer_resource(const LaneCall& call) {
  const ResourceBits resource =
      make_resource(*call.wave.target, call.code(0), call.code(1), call.code(2), call.code(3));
  std::ranges::fill(call.result_bytes(), std::byte{0});
  std::ranges::copy(std::as_bytes(std::span(resource)), call.result_bytes().last(sizeof resource).begin());
}

}  // namespace

void add_memory_builtins(BuiltinTable& table) {
  add_pointer_builtins(table);
  add_transfers(table);
  for (const char* const family : {"raw", "raw.ptr", "struct", "struct.ptr"}) add_buffer_builtins(table, family);
  add_load(table, "llvm.amdgcn.s.buffer.load", [](const LaneCall& call) {
    return locate_in_buffer(*call.wave.target, call.get<ResourceBits>(0), {.offset = call.get<std::uint32_t>(1)});
  });
  table.add_per_lane("llvm.amdgcn.make.buffer.rsrc", make_buffer_resource).check =
      [](const CallSite& site, const Target& /*target*/, int /*wave*/) {
        if (site.arguments[0].type.bits() != 64 || site.results[0].type.bits() < 128) {
          throw Error("it must turn a 64-bit pointer into one in address space 7 or 8");
        }
      };
}

}  // namespace wavemma
