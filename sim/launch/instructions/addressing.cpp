#include "wavemma/sim/launch/instructions/addressing.h"

#include <fmt/core.h>

#include "wavemma/sim/launch/instructions/transfer.h"
#include "wavemma/sim/launch/machine/workgroup.h"
#include "wavemma/sim/launch/memory/buffer_resource.h"

namespace wavemma::engine {
namespace {

Addressing::Kind kind_of(std::string_view mnemonic) {
  using Kind = Addressing::Kind;
  return mnemonic.starts_with("buffer")    ? Kind::kBuffer
         : mnemonic.starts_with("flat")    ? Kind::kFlat
         : mnemonic.starts_with("scratch") ? Kind::kScratch
                                           : Kind::kGlobal;
}

/// Takes some lanes out of an access, and has locate(part) find their bytes, at the addresses that `translate` gives.
void locate_apart(Access& access, LaneMask lanes, LaneMask& rest, const auto& translate, const auto& locate) {
  if (lanes == 0) return;
  Access part = access;
  part.lanes = lanes;
  for_each_lane(lanes, [&](int lane) { part.addresses[lane] = translate(access.addresses[lane]); });
  locate(part);
  for_each_lane(lanes, [&](int lane) { access.pointers[lane] = part.pointers[lane]; });
  access.doubted = std::move(part.doubted);
  rest &= ~lanes;
}

LaneMask lanes_with_address(const Access& access, const auto& holds) {
  LaneMask lanes = 0;
  for_each_lane(access.lanes, [&](int lane) { lanes |= LaneMask{holds(access.addresses[lane])} << lane; });
  return lanes;
}

}  // namespace

Addressing::Addressing(Decoding& in, int bytes)
    : kind(kind_of(in.statement.mnemonic)),
      coherent(read_cache_policy(in.statement)),
      has_index(in.statement.has("idxen")),
      has_offset(in.statement.has("offen")),
      scale(in.statement.has("scale_offset") ? bytes : 1),
      offset(in.statement.number("offset")) {}

bool Addressing::point(Wave& wave, const Args& args, Access& access, int skipped) const {
  access.coherent = coherent;
  if (kind == Kind::kBuffer) return point_into_buffer(wave, args, access, skipped);
  const Arg& own = args.s[kLaneAddress];
  const std::uint64_t base = wave.read(args.s[kScalarBase]) + offset;
  const Word* const low = wave.vector(own.reg);
  const std::uint64_t factor = own.is_vector() ? scale : 0;
  const auto set = [&](auto address_of) {
    vectorised([=, to = access.addresses.data(), lanes = wave.lanes] {
      for_all_lanes(lanes, [=](std::ptrdiff_t lane) { to[lane] = address_of(lane); });
    });
  };
  if (kind == Kind::kScratch) {
    set([=](std::ptrdiff_t lane) { return static_cast<Word>(base) + low[lane] * static_cast<Word>(factor); });
  } else if (own.words == 2) {
    set([=, high = wave.vector(own.reg + 1)](std::ptrdiff_t lane) {
      return base + (low[lane] | std::uint64_t{high[lane]} << 32);
    });
  } else if (wave.rules().memory.signed_vector_offsets) {
    set([=](std::ptrdiff_t lane) { return base + static_cast<std::int32_t>(low[lane]) * factor; });
  } else {
    set([=](std::ptrdiff_t lane) { return base + low[lane]; });
  }
  return true;
}

bool Addressing::point_into_buffer(Wave& wave, const Args& args, Access& access, int skipped) const {
  const BufferResource resource(wave.rules().memory, std::span<const Word, 4>(&wave.scalar(args.s[kScalarBase].reg), 4),
                                has_index, static_cast<Word>(wave.read(args.s[kScalarOffset])));
  if (resource.fault != nullptr && access.lanes != 0) {
    wave.report(FindingKind::kUnboundBuffer, Severity::kError, std::countr_zero(access.lanes), [&] {
      return fmt::format("the buffer resource reads only zeros, and drops every write: {}", resource.fault);
    });
  }
  const bool can_split = access.use != Use::kAtomic && access.bytes > 4;
  if (can_split && resource.is_swizzled_by_word()) return false;
  static constexpr std::array<Word, kMaxLanes> kZeros{};
  const int first = args.s[kLaneAddress].reg;
  const Word* const indices = has_index ? wave.vector(first) : kZeros.data();
  const Word* const offsets = has_offset ? wave.vector(first + (has_index ? 1 : 0)) : kZeros.data();
  const auto position = [&](int lane) {
    return resource.position(indices[lane], offsets[lane], static_cast<Word>(offset + skipped), lane);
  };
  LaneMask dropped = 0;
  LaneMask cut = 0;
  if (const std::optional<std::uint64_t> limit = has_index ? std::nullopt : resource.raw_limit()) {
    // The same as below, in SIMD.
    const Word room = static_cast<Word>(
        std::min<std::uint64_t>(*limit - std::min<std::uint64_t>(*limit, access.bytes - 1), UINT32_MAX));
    dropped = vectorised([=, to = access.addresses.data(), base = resource.address_of({}),
                          added = static_cast<Word>(offset + skipped), lanes = wave.lanes] {
      for_all_lanes(lanes, [=](std::ptrdiff_t lane) { to[lane] = base + static_cast<Word>(offsets[lane] + added); });
      return lanes_where(lanes, [=](std::ptrdiff_t lane) { return offsets[lane] + added >= room; });
    });
  } else {
    for (int lane = 0; lane < wave.lanes; ++lane) {
      access.addresses[lane] = resource.address_of(position(lane));
      dropped |= LaneMask{!resource.holds(position(lane), access.bytes)} << lane;
    }
  }
  if (can_split)
    for_each_lane(dropped & access.lanes,
                  [&](int lane) { cut |= LaneMask{resource.holds(position(lane), 4)} << lane; });
  if (can_split && cut != 0) return false;
  access.lanes &= ~dropped;
  wave.lanes_accessed = access.lanes | (skipped != 0 ? wave.lanes_accessed : 0);
  return true;
}

LaneMask Addressing::locate(Wave& wave, Access& access) const {
  const auto in_scratch = [&](Access& part) { wave.scratch.locate(wave, part); };
  if (kind == Kind::kScratch) return in_scratch(access), 0;
  const LaneMask all = access.lanes;
  LaneMask global = all;
  LaneMask in_lds = 0;
  if (kind == Kind::kFlat) {
    const auto in_aperture = [&](std::uint64_t aperture) {
      return lanes_with_address(access, [=](std::uint64_t address) { return address >> 58 == aperture >> 58; });
    };
    const auto low_word = [](std::uint64_t address) { return static_cast<Word>(address); };
    in_lds = in_aperture(kSharedAperture);
    locate_apart(access, in_lds, global, low_word,
                 [&](Access& part) { wave.group->lds.locate(wave, Queue::kLds, part); });
    locate_apart(access, in_aperture(kPrivateAperture), global, low_word, in_scratch);
  } else if (kind == Kind::kBuffer && all != 0 &&
             access.addresses[std::countr_zero(all)] >> 32 == kSwizzledScratch >> 32) {
    const auto unswizzled = [&](std::uint64_t address) {
      return static_cast<Word>(address) / (4 * wave.lanes) * 4 + address % 4;
    };
    locate_apart(access, all, global, unswizzled, in_scratch);
  }
  access.lanes = global;
  wave.worker->global.locate(wave, access);
  access.lanes = all;
  for_each_lane(wave.exec() & ~all, [&](int lane) { access.pointers[lane] = nowhere(access.use); });
  return in_lds;
}

}  // namespace wavemma::engine
