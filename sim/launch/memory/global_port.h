// One thread's way to global memory.
#pragma once

#include "wavemma/sim/launch/checks/global_races.h"
#include "wavemma/sim/launch/memory/global_memory.h"

namespace wavemma::engine {

class GlobalPort {
 public:
  explicit GlobalPort(GlobalMemory& memory) : memory_(memory) {}

  void locate(Wave& wave, Access& access);
  /// A scalar load of up to 64 bytes. Returns those that are in doubt, a bit for each.
  [[nodiscard]] std::uint64_t read_uniform(Wave& wave, std::uint64_t address, std::span<std::byte> to, bool coherent);
  /// Call it when a workgroup or a cluster ends.
  void commit() { memory_.commit(footprint_); }

 private:
  [[nodiscard]] Region* region_at(std::uint64_t address);
  /// Prepares for the instruction's accesses to a region, and returns whether they need to be recorded.
  [[nodiscard]] bool enter(Wave& wave, Region& region, Access& access);
  /// Takes the lanes that have the same address as `first`, if that may reach past the region's end.
  [[nodiscard]] LaneMask visit_tail(Wave& wave, Region& region, Access& access, int first);
  void visit(Wave& wave, Region& region, Access& access, LaneMask lanes);
  void record(const Wave& wave, Region& region, std::uint64_t begin, std::uint64_t end, const Access& access);
  [[nodiscard]] static std::uint64_t unwritten_bytes(Wave& wave, const Region& region, std::uint64_t offset, int bytes,
                                                     int lane);
  [[nodiscard]] std::string describe_overrun(std::uint64_t address, int bytes, Use use) const;

  GlobalMemory& memory_;
  std::array<Region*, 8> recent_{};
  std::size_t replaced_ = 0;
  Footprint footprint_;
  GlobalRaces races_;
};

}  // namespace wavemma::engine
