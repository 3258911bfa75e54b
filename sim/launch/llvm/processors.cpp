#include "wavemma/sim/launch/llvm/processors.h"

#include <llvm/BinaryFormat/ELF.h>

#include <algorithm>
#include <array>

namespace wavemma {
namespace {

struct ElfProcessor {
  std::string_view name;
  std::uint32_t machine = 0;
};

/// LLVM has this table too, but its behaviour is undefined for a number that is not in it.
constexpr auto kElfProcessors = std::to_array<ElfProcessor>({
    {"gfx900", llvm::ELF::EF_AMDGPU_MACH_AMDGCN_GFX900},
    {"gfx902", llvm::ELF::EF_AMDGPU_MACH_AMDGCN_GFX902},
    {"gfx904", llvm::ELF::EF_AMDGPU_MACH_AMDGCN_GFX904},
    {"gfx906", llvm::ELF::EF_AMDGPU_MACH_AMDGCN_GFX906},
    {"gfx908", llvm::ELF::EF_AMDGPU_MACH_AMDGCN_GFX908},
    {"gfx909", llvm::ELF::EF_AMDGPU_MACH_AMDGCN_GFX909},
    {"gfx90a", llvm::ELF::EF_AMDGPU_MACH_AMDGCN_GFX90A},
    {"gfx90c", llvm::ELF::EF_AMDGPU_MACH_AMDGCN_GFX90C},
    {"gfx942", llvm::ELF::EF_AMDGPU_MACH_AMDGCN_GFX942},
    {"gfx950", llvm::ELF::EF_AMDGPU_MACH_AMDGCN_GFX950},
    {"gfx1010", llvm::ELF::EF_AMDGPU_MACH_AMDGCN_GFX1010},
    {"gfx1011", llvm::ELF::EF_AMDGPU_MACH_AMDGCN_GFX1011},
    {"gfx1012", llvm::ELF::EF_AMDGPU_MACH_AMDGCN_GFX1012},
    {"gfx1013", llvm::ELF::EF_AMDGPU_MACH_AMDGCN_GFX1013},
    {"gfx1030", llvm::ELF::EF_AMDGPU_MACH_AMDGCN_GFX1030},
    {"gfx1031", llvm::ELF::EF_AMDGPU_MACH_AMDGCN_GFX1031},
    {"gfx1032", llvm::ELF::EF_AMDGPU_MACH_AMDGCN_GFX1032},
    {"gfx1033", llvm::ELF::EF_AMDGPU_MACH_AMDGCN_GFX1033},
    {"gfx1034", llvm::ELF::EF_AMDGPU_MACH_AMDGCN_GFX1034},
    {"gfx1035", llvm::ELF::EF_AMDGPU_MACH_AMDGCN_GFX1035},
    {"gfx1036", llvm::ELF::EF_AMDGPU_MACH_AMDGCN_GFX1036},
    {"gfx1100", llvm::ELF::EF_AMDGPU_MACH_AMDGCN_GFX1100},
    {"gfx1101", llvm::ELF::EF_AMDGPU_MACH_AMDGCN_GFX1101},
    {"gfx1102", llvm::ELF::EF_AMDGPU_MACH_AMDGCN_GFX1102},
    {"gfx1103", llvm::ELF::EF_AMDGPU_MACH_AMDGCN_GFX1103},
    {"gfx1150", llvm::ELF::EF_AMDGPU_MACH_AMDGCN_GFX1150},
    {"gfx1151", llvm::ELF::EF_AMDGPU_MACH_AMDGCN_GFX1151},
    {"gfx1152", llvm::ELF::EF_AMDGPU_MACH_AMDGCN_GFX1152},
    {"gfx1153", llvm::ELF::EF_AMDGPU_MACH_AMDGCN_GFX1153},
    {"gfx1200", llvm::ELF::EF_AMDGPU_MACH_AMDGCN_GFX1200},
    {"gfx1201", llvm::ELF::EF_AMDGPU_MACH_AMDGCN_GFX1201},
    {"gfx1250", llvm::ELF::EF_AMDGPU_MACH_AMDGCN_GFX1250},
    {"gfx1251", llvm::ELF::EF_AMDGPU_MACH_AMDGCN_GFX1251},
    {"gfx9-generic", llvm::ELF::EF_AMDGPU_MACH_AMDGCN_GFX9_GENERIC},
    {"gfx9-4-generic", llvm::ELF::EF_AMDGPU_MACH_AMDGCN_GFX9_4_GENERIC},
    {"gfx10-1-generic", llvm::ELF::EF_AMDGPU_MACH_AMDGCN_GFX10_1_GENERIC},
    {"gfx10-3-generic", llvm::ELF::EF_AMDGPU_MACH_AMDGCN_GFX10_3_GENERIC},
    {"gfx11-generic", llvm::ELF::EF_AMDGPU_MACH_AMDGCN_GFX11_GENERIC},
    {"gfx12-generic", llvm::ELF::EF_AMDGPU_MACH_AMDGCN_GFX12_GENERIC},
});

}  // namespace

std::optional<std::string_view> processor_in_flags(std::uint32_t flags) {
  const auto* const row = std::ranges::find(kElfProcessors, flags & llvm::ELF::EF_AMDGPU_MACH, &ElfProcessor::machine);
  return row != kElfProcessors.end() ? std::optional(row->name) : std::nullopt;
}

bool is_readable_processor(std::string_view name) {
  return std::ranges::find(kElfProcessors, name, &ElfProcessor::name) != kElfProcessors.end();
}

}  // namespace wavemma
