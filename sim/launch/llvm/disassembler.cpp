#include "wavemma/sim/launch/llvm/disassembler.h"

#include <fmt/core.h>
#include <llvm/MC/MCAsmInfo.h>
#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCDisassembler/MCDisassembler.h>
#include <llvm/MC/MCInst.h>
#include <llvm/MC/MCInstPrinter.h>
#include <llvm/MC/MCInstrInfo.h>
#include <llvm/MC/MCRegisterInfo.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>
#include <utility>

#include "wavemma/sim/launch/llvm/decoder_quirks.h"
#include "wavemma/sim/launch/llvm/processors.h"
#include "wavemma/support/error.h"

// NOLINTBEGIN(readability-identifier-naming): TargetSelect.h would declare these among those of every other target.
extern "C" void LLVMInitializeAMDGPUTargetInfo();
extern "C" void LLVMInitializeAMDGPUTargetMC();
extern "C" void LLVMInitializeAMDGPUDisassembler();
// NOLINTEND(readability-identifier-naming)

namespace wavemma {
namespace {

using CodeBytes = llvm::ArrayRef<std::uint8_t>;

/// Lets the decoder see the whole window. It would otherwise cut it at the processor's longest instruction.
struct WholeWindow : llvm::MCAsmInfo {
  WholeWindow() { MaxInstLength = sizeof(CodeWindow); }
};

/// What all processors share.
struct McTarget {
  McTarget() {
    LLVMInitializeAMDGPUTargetInfo();
    LLVMInitializeAMDGPUTargetMC();
    LLVMInitializeAMDGPUDisassembler();
    std::string problem;
    target = llvm::TargetRegistry::lookupTarget(triple, problem);
    registers.reset(target->createMCRegInfo(triple));
    syntax.reset(target->createMCAsmInfo(*registers, triple, llvm::MCTargetOptions()));
    instructions.reset(target->createMCInstrInfo());
  }

  llvm::Triple triple{"amdgcn-amd-amdhsa"};
  const llvm::Target* target = nullptr;
  std::unique_ptr<llvm::MCRegisterInfo> registers;
  std::unique_ptr<llvm::MCAsmInfo> syntax;
  WholeWindow whole_window;
  std::unique_ptr<llvm::MCInstrInfo> instructions;
};

std::string without_comments(std::string text) {
  for (std::size_t open = text.find("/*"); open != std::string::npos; open = text.find("/*", open)) {
    const std::size_t close = text.find("*/", open);
    const std::size_t end = close == std::string::npos ? text.size() : close + 2;
    while (open > 0 && text[open - 1] == ' ') --open;
    text.erase(open, end - open);
  }
  return llvm::StringRef(text).split(';').first.trim().str();
}

bool names_halves(llvm::StringRef text) {
  return text.contains(".l") || text.contains(".h") || text.contains("op_sel");
}

/// For one processor and set of features. LLVM's disassembler keeps state while it decodes, so one thread at a time.
class McDecoder {
 public:
  McDecoder(const McTarget& mc, std::string_view processor, std::string_view features)
      : subtarget_(mc.target->createMCSubtargetInfo(mc.triple, processor, features)),
        context_(mc.triple, &mc.whole_window, mc.registers.get(), subtarget_.get()),
        disassembler_(mc.target->createMCDisassembler(*subtarget_, context_)),
        printer_(mc.target->createMCInstPrinter(mc.triple, 0, *mc.syntax, *mc.instructions, *mc.registers)) {}

  /// The first instruction. One with bits set that do not matter, a "soft" failure, is accepted.
  std::optional<Disassembled> decode(CodeBytes code) {
    llvm::MCInst instruction;
    std::uint64_t bytes = 0;
    if (disassembler_->getInstruction(instruction, bytes, code, 0, remarks_) == llvm::MCDisassembler::Fail) {
      return std::nullopt;
    }
    printed_.clear();
    printer_->printInst(&instruction, 0, "", *subtarget_, stream_);
    const llvm::StringRef text = printed_;
    // The printer's comments for an operand that it leaves out.
    if (text.contains("/*INV_OP*/") || text.contains("/*Missing OP")) return std::nullopt;
    const bool has_comment = text.contains('/') || text.contains(';');
    return Disassembled{.bytes = static_cast<int>(bytes),
                        .text = has_comment ? without_comments(text.str()) : text.trim().str()};
  }

 private:
  std::unique_ptr<llvm::MCSubtargetInfo> subtarget_;
  llvm::MCContext context_;
  std::unique_ptr<llvm::MCDisassembler> disassembler_;
  std::unique_ptr<llvm::MCInstPrinter> printer_;
  llvm::raw_null_ostream remarks_;
  llvm::SmallString<256> printed_;
  llvm::raw_svector_ostream stream_{printed_};
};

/// For one processor and wave size.
class WaveDisassembler {
 public:
  WaveDisassembler(const McTarget& mc, std::string_view processor, int wave)
      : mc_(mc),
        processor_(processor),
        has_halves_(processor.starts_with("gfx11") || processor.starts_with("gfx12")),
        has_scaled_wmma_(processor.starts_with("gfx125")),
        wave_features_(wave == 32 ? "+wavefrontsize32,-wavefrontsize64" : "+wavefrontsize64,-wavefrontsize32"),
        decoder_(mc, processor, wave_features_ + (has_halves_ ? ",+real-true16" : "")) {}

  std::vector<Disassembled> disassemble(CodeBytes code) {
    const std::scoped_lock lock(mutex_);
    std::vector<Disassembled> instructions;
    instructions.reserve(code.size() / 6);
    while (!code.empty()) {
      instructions.push_back(decode_first(code));
      code = code.drop_front(std::min<std::size_t>(instructions.back().bytes, code.size()));
    }
    return instructions;
  }

 private:
  Disassembled decode_first(CodeBytes code) {
    CodeWindow window{};
    std::memcpy(window.data(), code.data(), std::min(code.size(), window.size()));
    if (would_crash_llvm(window, processor_)) return {};
    if (has_scaled_wmma_) respell_scaled_wmma(window);
    std::optional<Disassembled> instruction = decoder_.decode(window);
    if (instruction && has_halves_) recover_halves(window, *instruction);
    if (!instruction && has_halves_) {
      if (!without_halves_) without_halves_.emplace(mc_, processor_, wave_features_ + ",-real-true16");
      instruction = without_halves_->decode(window);
    }
    if (!instruction || std::cmp_greater(instruction->bytes, code.size())) return {};
    // On gfx9 only the 4-byte encodings take a literal.
    if (instruction->bytes > 8 && instruction->bytes != 16 && processor_.starts_with("gfx9")) return {};
    return std::move(*instruction);
  }

  void recover_halves(CodeWindow window, Disassembled& instruction) {
    while (clear_last_source_op_sel(window) && !names_halves(instruction.text)) {
      std::optional<Disassembled> again = decoder_.decode(window);
      if (again && names_halves(again->text)) instruction = std::move(*again);
    }
  }

  const McTarget& mc_;
  std::string processor_;
  bool has_halves_;  ///< 16-bit operands can be named `v1.l` and `v1.h`.
  bool has_scaled_wmma_;
  std::string wave_features_;
  std::mutex mutex_;
  McDecoder decoder_;
  std::optional<McDecoder> without_halves_;
};

WaveDisassembler& disassembler_for(std::string_view processor, int wave) {
  struct Cache {
    McTarget mc;
    std::mutex mutex;
    std::map<std::pair<std::string, int>, WaveDisassembler> made;
  };
  // Never destroyed, since a program may launch a kernel from a static object's destructor.
  static auto* const cache = new Cache;
  const std::scoped_lock lock(cache->mutex);
  return cache->made.try_emplace({std::string(processor), wave}, cache->mc, processor, wave).first->second;
}

}  // namespace

std::vector<Disassembled> disassemble_code(std::span<const std::byte> code, std::string_view processor, int wave) {
  if (!is_readable_processor(processor)) {
    throw Error(fmt::format("{}: not a processor from gfx900 on that LLVM 22 knows", processor));
  }
  if (wave != 32 && wave != 64) throw Error(fmt::format("{}: a wave has 32 or 64 lanes, not {}", processor, wave));
  const int lanes = processor.starts_with("gfx9") ? 64 : wave;
  return disassembler_for(processor, lanes)
      .disassemble({reinterpret_cast<const std::uint8_t*>(code.data()), code.size()});
}

}  // namespace wavemma
