#include "wavemma/sim/launch/jit/flatten.h"

#include <llvm-c/Transforms/PassBuilder.h>
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace wavemma {
namespace {

/// The callee, if it has a body to inline. The runtime has its own `assert`, which tells more than a library's.
llvm::Function* inlined_callee(const llvm::CallBase& call) {
  auto* const callee = llvm::dyn_cast<llvm::Function>(call.getCalledOperand()->stripPointerCastsAndAliases());
  const bool has_body = callee != nullptr && !callee->isDeclaration() && callee->getName() != "__assert_fail";
  return has_body && callee->getFunctionType() == call.getFunctionType() ? callee : nullptr;
}

/// Inlines the call and those that it brings in. `callers` are the functions that it is nested in.
void inline_call(llvm::CallBase& call, std::vector<llvm::Function*>& callers, std::set<std::string>& unsupported) {
  llvm::Function* const callee = inlined_callee(call);
  if (callee == nullptr) return;
  if (llvm::is_contained(callers, callee)) {
    unsupported.insert("recursion in " + llvm::demangle(callee->getName()));
    return;
  }
  call.setCalledFunction(callee);
  llvm::InlineFunctionInfo info;
  if (!llvm::InlineFunction(call, info, /*MergeAttributes=*/false, nullptr, /*InsertLifetime=*/false).isSuccess())
    return;
  callers.push_back(callee);
  const std::vector<llvm::WeakVH> nested(info.InlinedCallSites.begin(), info.InlinedCallSites.end());
  for (llvm::Value* const inner : nested) {
    if (inner != nullptr) inline_call(*llvm::cast<llvm::CallBase>(inner), callers, unsupported);
  }
  callers.pop_back();
}

void run_passes(llvm::Function& function, const char* passes) {
  LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
  llvm::cantFail(llvm::unwrap(LLVMRunPassesOnFunction(llvm::wrap(&function), passes, nullptr, options)));
  LLVMDisposePassBuilderOptions(options);
}

void append_blocks(const llvm::Loop* loop, const llvm::LoopInfo& loops, llvm::ArrayRef<llvm::BasicBlock*> forward,
                   std::vector<llvm::BasicBlock*>& order) {
  for (llvm::BasicBlock* const block : forward) {
    const llvm::Loop* const own = loops.getLoopFor(block);
    if (own == loop) {
      order.push_back(block);
    } else if (loops.isLoopHeader(block) && own->getParentLoop() == loop) {
      append_blocks(own, loops, forward, order);
    }
  }
}

}  // namespace

llvm::Function& flatten(llvm::Function& kernel, std::set<std::string>& unsupported) {
  llvm::ValueToValueMapTy copies;
  llvm::Function& copy = *llvm::CloneFunction(&kernel, copies);
  copy.removeFnAttr(llvm::Attribute::OptimizeNone);

  std::vector<llvm::WeakVH> calls;
  for (llvm::Instruction& instruction : llvm::instructions(copy)) {
    if (llvm::isa<llvm::CallBase>(instruction)) calls.emplace_back(&instruction);
  }
  std::vector<llvm::Function*> callers{&kernel};
  for (llvm::Value* const call : calls) {
    if (call != nullptr) inline_call(*llvm::cast<llvm::CallBase>(call), callers, unsupported);
  }
  // None of these moves an access to shared memory or changes a floating-point result.
  run_passes(copy,
             "sroa,lower-expect,lower-constant-intrinsics,scalarize-masked-mem-intrin,unreachableblockelim,"
             "lower-switch,fix-irreducible,loop-simplify");
  return copy;
}

std::vector<llvm::BasicBlock*> reconvergence_order(llvm::Function& function) {
  const llvm::DominatorTree dominators(function);
  const llvm::LoopInfo loops(dominators);
  const llvm::ReversePostOrderTraversal<llvm::Function*> traversal(&function);
  std::vector<llvm::BasicBlock*> order;
  append_blocks(nullptr, loops, std::vector(traversal.begin(), traversal.end()), order);
  return order;
}

}  // namespace wavemma
