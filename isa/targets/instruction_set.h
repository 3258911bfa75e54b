// What all chips with the same matrix instructions share. Each set is one such row, in a file of catalog/.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "wavemma/isa/formats/format.h"

namespace wavemma {

namespace catalog {
struct Kind;
}

/// Which rule of layouts/ places the elements.
enum class LayoutFamily { kMfma, kRdna3, kRdna4, kCdna5, kVirtual };

/// Which registers an instruction's operands may be in, as LLVM 22's assembler enforces it.
struct RegisterRules {
  int vgprs = 256;
  int vgpr_granule = 8;  ///< A kernel descriptor counts in these. RDNA's wave64 has half of it.
  bool has_agprs = false;
  bool accumulates_in_vgprs = true;
  bool even_start = false;  ///< Of a run of two or more.
  bool constant_c = true;
  bool scalar_scales = false;            ///< A scale may be an SGPR or the constant 0.
  std::optional<int> longest_shifted_d;  ///< The most registers of a D that C overlaps in part, if there is a limit.
  bool reads_before_writing = false;     ///< Known to read every source before it writes D.
  bool in_place_c_is_exclusive = false;  ///< The guide lets A or B share registers with C only if D is elsewhere.
};

/// LLVM's families of builtins and intrinsics. They differ in their names, parameters and types.
enum class BuiltinFamily { kMfma, kGfx11, kGfx12, kGfx125 };

struct CompilerNames {
  BuiltinFamily builtins;
  std::string_view iree_prefix;
  bool has_old_mnemonics = false;  ///< The assembler also takes gfx90a's style, as in `v_mfma_f32_16x16x16f16`.
  bool has_iree_virtuals = false;  ///< IREE builds VMFMA and VDMFMA from its instructions.
};

/// For how many of an instruction's cycles no other vector work can start, as AMD's calculator has it.
struct ValuDelay {
  static constexpr int kAllCycles = 1 << 20;

  int dense = kAllCycles;
  int sparse = kAllCycles;
  int f32 = kAllCycles;
  int f64 = kAllCycles;
};

/// The fields of a buffer resource, and how it checks a range.
enum class ResourceLayout {
  kCdna,  ///< Bit 63 swizzles. The kind of access chooses the check.
  kRdna,  ///< Bits 63:62 swizzle, and OOB_SELECT chooses the check.
  kWide,  ///< A 57-bit address and a 45-bit size in bytes.
};

struct MemoryRules {
  int lds_bytes = 64 << 10;  ///< The most that a workgroup may have.
  ResourceLayout resources = ResourceLayout::kCdna;
  bool range_counts_scalar_offset = true;
  bool swizzles_scalar_offset = false;  ///< Otherwise it is added to the swizzled address.
  bool scales_strides = false;
  bool signed_vector_offsets = false;  ///< A VGPR that is added to a base in SGPRs.
  bool half_loads_clear_rest = false;  ///< With ECC in the registers, a `d16` load writes the whole word.
  bool loads_fill_in_order = true;     ///< Two loads in flight may have one destination.
  bool stores_count_as_loads = false;  ///< One counter, `vmcnt`, has both.
  int most_lds_in_flight = 63;         ///< What `lgkmcnt` or `dscnt` can count.
  bool atomics_flush_f32 = false;      ///< An addition in global memory takes subnormals for zero.
};

/// What a wave holds when it starts.
struct DispatchRules {
  bool packs_item_ids = true;           ///< All three are in v0, ten bits each.
  bool has_scratch_offset = false;      ///< An SGPR has the wave's offset in scratch memory.
  bool has_ids_in_ttmps = false;        ///< Those of the workgroup and the wave.
  bool skips_preload_prologue = false;  ///< With preloaded arguments, a kernel starts 256 bytes further on.
  bool has_clusters = false;
};

/// The instructions that surround matrix instructions in a kernel.
struct LaneFeatures {
  int permute_lanes = 64;            ///< `ds_permute` and `ds_bpermute` stay within groups of this many lanes.
  bool has_ieee_mode = true;         ///< MODE has the bits IEEE and DX10_CLAMP.
  bool keeps_high_half = false;      ///< Every 16-bit result does. Otherwise only those of instructions with `op_sel`.
  bool omod_always_applies = false;  ///< Otherwise only if MODE.IEEE is clear and subnormal results are flushed.
  bool packs_scalar_pairs = true;    ///< A packed f32 operand reads two SGPRs, rather than one twice.
  /// With MODE.FP16_OVFL, an unscaled conversion to 8 bits makes an infinity the largest value too.
  bool fp8_saturates_infinity = false;
  bool fp8_nan_is_negative = false;  ///< Whatever the sign of the NaN that is converted.
  bool saturates_bf16 = false;       ///< MODE.FP16_OVFL applies to it.
  bool has_e5m3 = false;             ///< `clamp` selects it in a conversion to or from fp8.
  bool splits_seeds = false;         ///< Stochastic rounding of packed items takes 16 bits of the seed for each.
  /// The matrix unit's model, of which `v_dot2` of floats is one step. Empty where no capture shows its rounding.
  std::string_view dot2_arithmetic;
};

struct InstructionSet {
  std::vector<catalog::Kind> (*instructions)();
  bool has_both_waves = false;  ///< Of 32 and of 64 lanes. Otherwise only its chips' default.

  LayoutFamily layout_family;
  /// If not 0, every group of this many lanes holds all of A and B.
  int lanes_per_copy = 0;
  bool word_per_result = false;  ///< A 16-bit element of C or D has a register to itself.
  /// What `fp8` and `bf8` mean in a mnemonic; null if there are none.
  const Format* fp8 = nullptr;
  const Format* bf8 = nullptr;

  RegisterRules registers;
  CompilerNames compilers;
  std::optional<ValuDelay> valu_delay;  ///< Absent where no source gives it.
  MemoryRules memory;
  DispatchRules dispatch;
  LaneFeatures lanes;
};

extern const InstructionSet kCdna1;
extern const InstructionSet kCdna2;
extern const InstructionSet kCdna3;
extern const InstructionSet kCdna4;
extern const InstructionSet kCdna5;
extern const InstructionSet kRdna3;
extern const InstructionSet kRdna4;
extern const InstructionSet kRdna4m;

}  // namespace wavemma
