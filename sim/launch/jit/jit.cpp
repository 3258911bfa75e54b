// The module's entry points, and machine code for a translated kernel. LLVM's C interface is used where it serves,
// because its headers are light.
#include "wavemma/sim/launch/jit/jit.h"

#include <llvm-c/Core.h>
#include <llvm-c/LLJIT.h>
#include <llvm-c/Target.h>
#include <llvm-c/TargetMachine.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/Error.h>

#include <boost/context/detail/fcontext.hpp>
#include <stdexcept>

#include "wavemma/sim/launch/jit/flatten.h"
#include "wavemma/sim/launch/jit/ir_reader.h"
#include "wavemma/sim/launch/jit/translate.h"

namespace wavemma {
namespace {

using Message = std::unique_ptr<char, void (*)(char*)>;
using Machine = std::unique_ptr<LLVMOpaqueTargetMachine, void (*)(LLVMTargetMachineRef)>;

Message own(char* message) { return {message, LLVMDisposeMessage}; }

void check(LLVMErrorRef error) {
  if (error != nullptr) throw std::runtime_error("LLVM's JIT: " + llvm::toString(llvm::unwrap(error)));
}

Machine host_machine() {
  [[maybe_unused]] static const bool once = LLVMInitializeNativeTarget() + LLVMInitializeNativeAsmPrinter() == 0;
  const Message triple = own(LLVMGetDefaultTargetTriple());
  LLVMTargetRef target = nullptr;
  char* problem = nullptr;
  if (LLVMGetTargetFromTriple(triple.get(), &target, &problem) != 0) throw std::runtime_error(own(problem).get());
  return {LLVMCreateTargetMachine(target, triple.get(), "", own(LLVMGetHostCPUFeatures()).get(), LLVMCodeGenLevelLess,
                                  LLVMRelocPIC, LLVMCodeModelSmall),
          LLVMDisposeTargetMachine};
}

/// As if every value were spilled, twice.
std::int64_t stack_bound(const llvm::Function& function) {
  std::int64_t bytes = 0;
  for (const llvm::Instruction& instruction : llvm::instructions(function)) {
    llvm::Type* const type = instruction.getType();
    if (type->isSized()) bytes += 2 * static_cast<std::int64_t>(function.getDataLayout().getTypeAllocSize(type)) + 16;
  }
  return bytes;
}

void generate_code(llvm::Module& host, LLVMTargetMachineRef machine, CompiledKernel& result) {
  std::string problems;
  llvm::raw_string_ostream stream(problems);
  if (llvm::verifyModule(host, &stream)) throw std::logic_error("the host's code for the kernel is wrong: " + problems);
  result.stack_bytes = stack_bound(*host.getFunction(kEntryName));

  char* problem = nullptr;
  LLVMMemoryBufferRef object = nullptr;
  if (LLVMTargetMachineEmitToMemoryBuffer(machine, llvm::wrap(&host), LLVMObjectFile, &problem, &object) != 0) {
    throw std::runtime_error(own(problem).get());
  }
  LLVMOrcLLJITRef jit = nullptr;
  check(LLVMOrcCreateLLJIT(&jit, nullptr));
  result.code = {jit, [](LLVMOrcLLJITRef owned) { LLVMConsumeError(LLVMOrcDisposeLLJIT(owned)); }};
  check(LLVMOrcLLJITAddObjectFile(jit, LLVMOrcLLJITGetMainJITDylib(jit), object));
  LLVMOrcExecutorAddress address = 0;
  check(LLVMOrcLLJITLookup(jit, &address, kEntryName));
  result.entry = std::bit_cast<KernelEntry>(address);
}

class LlvmModule : public IrModule {
 public:
  LlvmModule(std::string_view ir, std::string_view name)
      : module_(read_ir(ir, name, context_)), kernels_(kernel_headers(*module_)) {}

  [[nodiscard]] const std::vector<KernelHeader>& kernels() const override { return kernels_; }

  [[nodiscard]] CompiledKernel compile(const std::string& kernel, const Binder& bind) override {
    llvm::Module host("host", context_);
    LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(machine_.get());
    LLVMSetModuleDataLayout(llvm::wrap(&host), layout);
    LLVMDisposeTargetData(layout);
    host.setTargetTriple(llvm::Triple(own(LLVMGetTargetMachineTriple(machine_.get())).get()));

    CompiledKernel result;
    llvm::Function& flat = flatten(*module_->getFunction(kernel), result.unsupported);
    translate_kernel(flat, host, bind, result);
    flat.eraseFromParent();
    if (result.unsupported.empty()) generate_code(host, machine_.get(), result);
    return result;
  }

 private:
  llvm::LLVMContext context_;
  std::unique_ptr<llvm::Module> module_;
  std::vector<KernelHeader> kernels_;
  Machine machine_ = host_machine();
};

std::unique_ptr<IrModule> read(std::string_view ir, std::string_view name) {
  return std::make_unique<LlvmModule>(ir, name);
}

namespace context = boost::context::detail;
static_assert(sizeof(FiberSwitch) == sizeof(context::transfer_t));

/// The function under a type that has FiberSwitch for Boost's transfer_t.
template <class Function>
Function same_abi(auto* function) {
  return reinterpret_cast<Function>(reinterpret_cast<void (*)()>(function));
}

}  // namespace

extern "C" [[gnu::visibility("default")]] const Jit wavemma_jit_1{
    .read = read,
    .make_fiber = same_abi<decltype(Jit::make_fiber)>(&context::make_fcontext),
    .switch_to = same_abi<decltype(Jit::switch_to)>(&context::jump_fcontext),
};

}  // namespace wavemma
