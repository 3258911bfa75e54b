// Memory as a workgroup sees it. An access that is out of bounds is a finding: it reads zeros and writes nothing.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "wavemma/sim/launch/runtime/dispatch.h"
#include "wavemma/sim/launch/runtime/finding_log.h"
#include "wavemma/sim/launch/runtime/race_detector.h"

namespace wavemma {

struct Pointer {
  AddressSpace space = AddressSpace::kGlobal;  ///< kGlobal, kLds or kPrivate.
  std::uint64_t address = 0;
  /// How many bytes pass a buffer resource's range check. The words beyond read as zero and are not written, silently.
  std::uint64_t in_range = std::numeric_limits<std::uint64_t>::max();
};

/// From an argument that is a pointer in any address space.
[[nodiscard]] Pointer pointer_argument(const LaneCall& call, int argument);

enum class Ordering { kPlain, kAtomic };

class Memory {
 public:
  Memory(Dispatch& dispatch, FindingLog& findings);

  /// For the next workgroup.
  void reset();

  void read(const LaneCall& call, const Pointer& pointer, std::span<std::byte> to,
            Ordering ordering = Ordering::kPlain);
  void write(const LaneCall& call, const Pointer& pointer, std::span<const std::byte> from,
             Ordering ordering = Ordering::kPlain);

 private:
  struct Access {
    const LaneCall& call;
    std::uint64_t address;
    std::size_t size;
    const std::byte* stored;  ///< Null for a read.
    Ordering ordering;
  };

  /// Null, after a finding, if the access is not allowed.
  std::byte* locate(AddressSpace space, const Access& access);
  std::byte* locate_global(const Access& access);
  std::byte* locate_lds(const Access& access);
  std::byte* locate_private(const Access& access);
  void check_for_race(const Access& access);
  std::byte* out_of_bounds(const Access& access, std::int64_t offset, std::string_view region, std::int64_t bytes);

  Dispatch& dispatch_;
  FindingLog& findings_;
  std::vector<std::byte> lds_;
  std::vector<unsigned char> lds_written_;
  std::vector<std::byte> private_;
  RaceDetector races_;
};

}  // namespace wavemma
