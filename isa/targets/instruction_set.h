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

struct MemoryRules {
  int lds_bytes = 64 << 10;  ///< The most that a workgroup may have.
  /// A buffer resource has a 57-bit address and a 45-bit size in bytes, rather than 48 bits and 32.
  bool wide_resources = false;
  /// Bits 29:28 of a resource's last word choose its range check.
  bool selects_range_check = false;
};

/// The instructions that surround matrix instructions in a kernel.
struct LaneFeatures {
  int permute_lanes = 64;        ///< `ds_permute` and `ds_bpermute` stay within groups of this many lanes.
  bool dpp_across_rows = false;  ///< `wave_shl`, `wave_rol`, `wave_shr`, `wave_ror` and `row_bcast`.
  bool dpp_row_share = false;    ///< CDNA calls it `row_newbcast`.
  bool dpp_row_xmask = false;
  /// With MODE.FP16_OVFL, an unscaled conversion to 8 bits makes an infinity the largest value too.
  bool fp8_saturates_infinity = false;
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
