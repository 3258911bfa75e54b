#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "wavemma/sim/launch/kernarg.h"
#include "wavemma/sim/launch/machine/dispatch.h"
#include "wavemma/support/error.h"

namespace wavemma::engine {
namespace {

constexpr std::int64_t kMaxWorkItems = 1024;
constexpr std::int64_t kMaxWorkgroups = std::int64_t{1} << 40;
constexpr std::int64_t kMaxClusterSize = 16;
constexpr std::int64_t kMaxScratchBytes = 1 << 20;
/// Compilers load arguments in aligned groups, which may reach past the last.
constexpr std::size_t kKernargSlack = 64;

std::string text_of(const Dim3& size) { return fmt::format("{},{},{}", size.x, size.y, size.z); }

bool is_within(const Dim3& size, std::int64_t most) {
  return std::min({size.x, size.y, size.z}) >= 1 && size.z <= most / size.x / size.y;
}

void check_sizes(const Program& program, const LaunchOptions& options) {
  const KernelInfo& kernel = program.kernel;
  const std::int64_t most = std::min(kMaxWorkItems, kernel.max_block.value_or(kMaxWorkItems));
  if (!is_within(options.block, most)) {
    throw Error(fmt::format("the block is {}, but {} takes 1 to {} work-items", text_of(options.block),
                            kernel.demangled, most));
  }
  for (int axis = 0; axis < 3; ++axis) {
    if (kernel.required_block && (*kernel.required_block)[axis] != options.block[axis]) {
      throw Error(fmt::format("the block is {}, but {} requires {}", text_of(options.block), kernel.demangled,
                              fmt::join(*kernel.required_block, ",")));
    }
    if (!is_within(options.grid, kMaxWorkgroups) || options.grid[axis] * options.block[axis] > UINT32_MAX) {
      throw Error(fmt::format(
          "the grid is {}, but each axis must have 1 to 2^32 - 1 work-items, and all at most 2^40 workgroups",
          text_of(options.grid)));
    }
  }
  const InstructionSet& set = *program.target.instruction_set;
  if (set.dispatch.has_ids_in_ttmps && std::max(options.grid.y, options.grid.z) > 1 << 16)
    throw Error(fmt::format("the grid is {}, but {} has at most 65536 workgroups in y and z", text_of(options.grid),
                            program.target.name));
  const std::int64_t static_bytes = program.descriptor.lds_bytes;
  if (options.shared_bytes < 0 || options.shared_bytes > set.memory.lds_bytes - static_bytes) {
    throw Error(fmt::format("{} bytes of static LDS and {} of dynamic do not fit the {} that a workgroup has on {}",
                            static_bytes, options.shared_bytes, set.memory.lds_bytes, program.target.name));
  }
  if (program.descriptor.scratch_bytes > kMaxScratchBytes) {
    throw Error(fmt::format("{} has {} bytes of private memory; the most is {}", kernel.demangled,
                            program.descriptor.scratch_bytes, kMaxScratchBytes));
  }
}

void check_traced_lane(const Program& program, const LaunchOptions& options) {
  const auto [workgroup, wave, lane] = options.trace.value_or(LanePosition{{0, 0, 0}});
  const int lanes = program.descriptor.wave();
  bool exists = wave >= 0 && lane >= 0 && lane < lanes && std::int64_t{wave} * lanes + lane < options.block.volume();
  for (int axis = 0; axis < 3; ++axis) exists = exists && workgroup[axis] >= 0 && workgroup[axis] < options.grid[axis];
  if (!exists)
    throw Error(
        fmt::format("the launch has no lane {} of wave {} in workgroup {} to trace", lane, wave, text_of(workgroup)));
}

std::optional<Dim3> cluster_of(const Program& program, const LaunchOptions& options) {
  std::optional<Dim3> cluster = options.cluster;
  if (const auto& required = program.kernel.cluster; required && (*required)[0] != 0) {
    const Dim3 own{(*required)[0], (*required)[1], (*required)[2]};
    if (cluster && text_of(*cluster) != text_of(own))
      throw Error(fmt::format("the cluster is {}, but {} requires {}", text_of(*cluster), program.kernel.demangled,
                              text_of(own)));
    cluster = own;
  }
  if (!cluster) return cluster;
  if (!program.target.instruction_set->dispatch.has_clusters)
    throw Error(fmt::format("{} has no clusters", program.target.name));
  const Dim3& grid = options.grid;
  if (!is_within(*cluster, kMaxClusterSize) || grid.x % cluster->x != 0 || grid.y % cluster->y != 0 ||
      grid.z % cluster->z != 0) {
    throw Error(fmt::format("the cluster is {}, but it must have 1 to {} workgroups, and divide the grid {}",
                            text_of(*cluster), kMaxClusterSize, text_of(grid)));
  }
  return cluster;
}

int dimensions_of(const LaunchOptions& options) {
  return options.grid.z * options.block.z > 1 ? 3 : options.grid.y * options.block.y > 1 ? 2 : 1;
}

void put(std::span<std::byte> to, std::int64_t offset, std::size_t bytes, std::uint64_t value) {
  std::memcpy(&to[offset], &value, std::min(bytes, sizeof value));
}

}  // namespace

Launch::Launch(const Program& program, std::uint64_t image, AddressSpace& space, const LaunchOptions& options,
               std::span<const KernelArgument> arguments)
    : image_address(image), placements_(space) {
  check_sizes(program, options);
  check_traced_lane(program, options);
  cluster = cluster_of(program, options);
  for (std::int64_t item = 0; item < options.block.volume(); ++item) {
    const Dim3 at = options.block.position(item);
    item_ids.push_back(static_cast<Word>(at.x | at.y << 10 | at.z << 20));
  }
  item_ids.resize(item_ids.size() + kMaxLanes);

  const std::map<const KernelArgument*, std::uint64_t> addresses = place_buffers(space, arguments);
  kernarg = explicit_arguments(program.kernel, program.descriptor.kernarg_bytes, arguments,
                               [&](const KernelArgument& buffer) { return addresses.at(&buffer); });
  packet_address = placements_.add({.bytes = packet_, .name = "the dispatch packet", .read_only = true});
  queue_address = placements_.add({.bytes = queue_, .name = "the queue", .read_only = true});
  for (const KernelParameter& parameter : program.kernel.parameters.value_or(std::vector<KernelParameter>())) {
    if (!is_hidden(parameter)) continue;
    kernarg.resize(std::max<std::size_t>(kernarg.size(), parameter.offset + parameter.bytes));
    put(kernarg, parameter.offset, parameter.bytes, hidden_argument(parameter.kind, options));
  }
  kernarg.resize(std::max<std::size_t>(kernarg.size(), program.descriptor.kernarg_bytes) + kKernargSlack);
  kernarg_address = placements_.add({.bytes = kernarg, .name = "the kernel's arguments", .read_only = true});
  fill_packet(program, options);
}

/// Buffers that overlap, such as one array passed twice, become one allocation.
std::map<const KernelArgument*, std::uint64_t> Launch::place_buffers(const AddressSpace& space,
                                                                     std::span<const KernelArgument> arguments) {
  std::vector<NamedBuffer> buffers = buffers_in(arguments);
  const auto start_of = [](const NamedBuffer& buffer) { return address_of(buffer.argument->memory.data()); };
  std::map<const KernelArgument*, std::uint64_t> addresses;
  std::erase_if(buffers, [&](const NamedBuffer& buffer) {
    const Allocation* const own = space.find(start_of(buffer));
    return own != nullptr && addresses.emplace(buffer.argument, start_of(buffer)).second;
  });
  std::ranges::stable_sort(buffers, {}, start_of);
  std::map<std::size_t, std::pair<Allocation, std::span<const NamedBuffer>>> groups;  // In the order of the arguments.
  for (auto first = buffers.begin(), last = first; first != buffers.end(); first = last) {
    const KernelArgument& lead = *first->argument;
    Allocation whole{.bytes = lead.memory,
                     .name = first->name,
                     .read_only = true,
                     .is_output = true,
                     .element_bytes = lead.format != nullptr ? lead.format->storage_bytes() : 1};
    do {
      const KernelArgument& part = *last->argument;
      whole.bytes = {whole.bytes.data(),
                     std::max(whole.bytes.size(), start_of(*last) - start_of(*first) + part.memory.size())};
      whole.read_only = whole.read_only && part.kind == KernelArgument::Kind::kInput;
      whole.is_output = whole.is_output && part.kind == KernelArgument::Kind::kOutput;
      ++last;
    } while (last != buffers.end() && start_of(*last) < start_of(*first) + whole.bytes.size());
    groups.emplace(first->number, std::pair(std::move(whole), std::span(first, last)));
  }
  for (const auto& entry : groups) {
    const auto& [whole, parts] = entry.second;
    const std::uint64_t address = placements_.add(whole);
    if (whole.is_output) outputs.push_back(address);
    for (const NamedBuffer& part : parts)
      addresses[part.argument] = address + (start_of(part) - start_of(parts.front()));
  }
  return addresses;
}

/// An HSA kernel dispatch packet, and of the queue the apertures, which code objects before version 5 may read.
void Launch::fill_packet(const Program& program, const LaunchOptions& options) {
  put(packet_, 2, 2, dimensions_of(options));
  for (int axis = 0; axis < 3; ++axis) {
    put(packet_, 4 + 2 * axis, 2, options.block[axis]);
    put(packet_, 12 + 4 * axis, 4, options.grid[axis] * options.block[axis]);
  }
  put(packet_, 24, 4, program.descriptor.scratch_bytes);
  put(packet_, 28, 4, program.descriptor.lds_bytes + options.shared_bytes);
  put(packet_, 32, 8, image_address + program.kernel.descriptor);
  put(packet_, 40, 8, kernarg_address);
  put(queue_, 64, 4, kSharedAperture >> 32);
  put(queue_, 68, 4, kPrivateAperture >> 32);
}

/// Those not named here, such as the heap's address, are zero.
std::uint64_t Launch::hidden_argument(std::string_view kind, const LaunchOptions& options) {
  const int axis = kind.back() - 'x';
  if (kind.starts_with("hidden_block_count_")) return options.grid[axis];
  if (kind.starts_with("hidden_group_size_")) return options.block[axis];
  if (kind == "hidden_grid_dims") return dimensions_of(options);
  if (kind == "hidden_dynamic_lds_size") return options.shared_bytes;
  if (kind == "hidden_private_base") return kPrivateAperture >> 32;
  if (kind == "hidden_shared_base") return kSharedAperture >> 32;
  if (kind == "hidden_queue_ptr") return queue_address;
  if (kind == "hidden_multigrid_sync_arg") {
    // What a cooperative launch of one grid gives ockl: its numbers, then a barrier's count and the workgroups.
    put(grid_sync_, 12, 4, 1);
    put(grid_sync_, 24, 8, options.grid.volume() * options.block.volume());
    put(grid_sync_, 40, 4, options.grid.volume());
    return placements_.add({.bytes = grid_sync_, .name = "the grid's barrier"});
  }
  if (kind != "hidden_hostcall_buffer") return 0;
  return hostcall_address =
             placements_.add({.bytes = hostcall.emplace().bytes(), .name = "the buffer of printf", .is_mailbox = true});
}

}  // namespace wavemma::engine
