#include "wavemma/sim/launch/jit/ir_reader.h"

#include <fmt/core.h>
#include <llvm/AsmParser/LLParser.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/Regex.h>
#include <llvm/Support/SourceMgr.h>

#include "wavemma/sim/launch/newer_ir.h"
#include "wavemma/support/error.h"

namespace wavemma {
namespace {

/// Says which LLVM wrote the IR and which one reads it. `producer` is any text that may hold the former's version.
std::string version_remark(llvm::StringRef producer) {
  if (producer.ends_with(kRespelledMark)) {
    return fmt::format("It was written by an LLVM later than 22, and wavemma reads IR up to LLVM {}",
                       LLVM_VERSION_STRING);
  }
  llvm::SmallVector<llvm::StringRef> match;
  if (!llvm::Regex("(LLVM|LLVM version |clang version )(([0-9]+)\\.[0-9a-z.]+)").match(producer, &match)) {
    return fmt::format("wavemma reads IR up to LLVM {}, and this file does not say which version wrote it",
                       LLVM_VERSION_STRING);
  }
  int major = 0;
  const bool newer = !match[3].getAsInteger(10, major) && major > LLVM_VERSION_MAJOR;
  return fmt::format("It was written by LLVM {}{}, and wavemma reads IR up to LLVM {}", match[2].str(),
                     newer ? ", which is too new" : "", LLVM_VERSION_STRING);
}

/// IR from MLIR may name no target.
std::optional<std::string> default_layout(llvm::StringRef /*triple*/, llvm::StringRef layout) {
  return layout.empty() ? std::optional(llvm::Triple("amdgcn-amd-amdhsa").computeDataLayout()) : std::nullopt;
}

std::unique_ptr<llvm::Module> read_bitcode(llvm::MemoryBufferRef bytes, llvm::LLVMContext& context) {
  auto module = llvm::parseBitcodeFile(bytes, context, llvm::ParserCallbacks(default_layout));
  if (module) return std::move(*module);
  const std::string cause = llvm::toString(module.takeError());
  const std::string producer = llvm::expectedToOptional(llvm::getBitcodeProducerString(bytes)).value_or("");
  throw Error(fmt::format("{}: cannot read the bitcode: {}. {}", bytes.getBufferIdentifier().str(), cause,
                          version_remark(producer)));
}

std::unique_ptr<llvm::Module> read_text(llvm::MemoryBufferRef bytes, llvm::LLVMContext& context) {
  auto module = std::make_unique<llvm::Module>(bytes.getBufferIdentifier(), context);
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBufferCopy(bytes.getBuffer()), llvm::SMLoc());
  llvm::SMDiagnostic problem;
  // Upgrading debug information would run the verifier, and end the process if that fails.
  llvm::LLParser parser(sources.getMemoryBuffer(1)->getBuffer(), sources, problem, module.get(), nullptr, context);
  if (!parser.Run(/*UpgradeDebugInfo=*/false, default_layout)) return module;
  throw Error(fmt::format("{}:{}:{}: cannot read the IR: {}. {}", bytes.getBufferIdentifier().str(),
                          problem.getLineNo(), problem.getColumnNo() + 1, problem.getMessage().str(),
                          version_remark(bytes.getBuffer())));
}

KernelHeader header_of(const llvm::Function& kernel) {
  const auto attribute = [&](llvm::StringRef name) { return kernel.getFnAttribute(name).getValueAsString(); };
  KernelHeader header{.name = kernel.getName().str(),
                      .demangled = llvm::demangle(kernel.getName()),
                      .processor = attribute("target-cpu").str(),
                      .flushes_subnormals = kernel.getDenormalMode(llvm::APFloat::IEEEsingle()).outputsAreZero()};
  if (attribute("target-features").contains("+wavefrontsize32")) header.wave = 32;
  if (attribute("target-features").contains("+wavefrontsize64")) header.wave = 64;
  if (int most = 0; !attribute("amdgpu-flat-work-group-size").split(',').second.trim().getAsInteger(10, most)) {
    header.max_block = most;
  }
  if (const llvm::MDNode* const sizes = kernel.getMetadata("reqd_work_group_size")) {
    for (const llvm::MDOperand& operand : sizes->operands()) {
      const auto* const size = llvm::mdconst::dyn_extract_or_null<llvm::ConstantInt>(operand);
      if (size != nullptr) header.required_block.push_back(static_cast<int>(size->getLimitedValue()));
    }
    if (header.required_block.size() != 3) header.required_block.clear();
  }
  if (const auto* const version = llvm::mdconst::dyn_extract_or_null<llvm::ConstantInt>(
          kernel.getParent()->getModuleFlag("amdhsa_code_object_version"))) {
    header.code_object_version = static_cast<int>(version->getLimitedValue() / 100);
  }
  return header;
}

}  // namespace

std::unique_ptr<llvm::Module> read_ir(std::string_view ir, std::string_view name, llvm::LLVMContext& context) {
  const llvm::MemoryBufferRef bytes(ir, name);
  const bool is_bitcode = llvm::isBitcode(bytes.getBuffer().bytes_begin(), bytes.getBuffer().bytes_end());
  std::unique_ptr<llvm::Module> module = is_bitcode ? read_bitcode(bytes, context) : read_text(bytes, context);

  const llvm::Triple& triple = module->getTargetTriple();
  if (!triple.empty() && !triple.isAMDGCN()) {
    throw Error(fmt::format("{}: the IR is for {}; it must be for amdgcn", name, triple.str()));
  }
  std::string problems;
  llvm::raw_string_ostream stream(problems);
  bool broken_debug_info = false;
  if (llvm::verifyModule(*module, &stream, &broken_debug_info)) {
    throw Error(fmt::format("{}: the IR is not valid: {}. {}", name,
                            llvm::StringRef(problems).take_front(400).trim().str(), version_remark(bytes.getBuffer())));
  }
  if (broken_debug_info) llvm::StripDebugInfo(*module);
  return module;
}

std::vector<KernelHeader> kernel_headers(const llvm::Module& module) {
  std::vector<KernelHeader> headers;
  for (const llvm::Function& function : module) {
    if (!function.isDeclaration() && function.getCallingConv() == llvm::CallingConv::AMDGPU_KERNEL) {
      headers.push_back(header_of(function));
    }
  }
  return headers;
}

}  // namespace wavemma
