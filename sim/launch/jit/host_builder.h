// Builds the host's function for a kernel, and its calls to the runtime.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include <string>
#include <string_view>

#include "wavemma/sim/launch/jit/jit.h"

namespace wavemma {

/// A value of the host's function, and the type that it has on the GPU.
struct GpuValue {
  llvm::Value* value;
  llvm::Type* type;
};

/// On the host, a pointer is an integer as wide as on the GPU, and an f16 or a bf16 is an i16. So the host's data
/// layout and its idea of 16-bit floats play no part.
class HostBuilder : public llvm::IRBuilder<> {
 public:
  /// Adds an empty KernelEntry named kEntryName to `host`. What it learns of the kernel goes to `result`.
  HostBuilder(llvm::Module& host, const llvm::DataLayout& gpu_layout, const Binder& bind, CompiledKernel& result);

  [[nodiscard]] const llvm::DataLayout& gpu_layout() const { return gpu_layout_; }
  [[nodiscard]] llvm::Type* host_type(llvm::Type* gpu_type);
  [[nodiscard]] llvm::Constant* zero(llvm::Type* gpu_type) { return llvm::Constant::getNullValue(host_type(gpu_type)); }

  [[nodiscard]] llvm::BasicBlock* add_block();
  /// Goes on in a block that any lanes may enter at any time.
  void start_block(llvm::BasicBlock* block);
  void set_source(std::string source) { source_ = std::move(source); }

  /// A value made of `member(type, offset)` for each scalar or vector in the type.
  llvm::Value* assemble(llvm::Type* gpu_type, llvm::function_ref<llvm::Value*(llvm::Type*, std::int64_t)> member);
  llvm::Value* load_kernarg(llvm::Type* gpu_type, std::int64_t offset);

  /// Gives null for `void`, and zero if the call is not supported.
  llvm::Value* call_runtime(std::string_view name, llvm::ArrayRef<GpuValue> arguments, llvm::Type* gpu_result,
                            std::string_view text = {});
  /// Waits for the lanes that are behind, unless this block has already.
  void converge();

  /// Gives a zero to go on with, so that one pass finds everything.
  llvm::Value* refuse(const std::string& what, llvm::Type* gpu_type);
  void note_approximate(const std::string& what) { result_.approximate.insert(what); }

 private:
  llvm::Value* byte_at(llvm::Value* base, std::int64_t offset) { return CreatePtrAdd(base, getInt64(offset)); }

  const llvm::DataLayout& gpu_layout_;
  const Binder& bind_;
  CompiledKernel& result_;
  llvm::FunctionType* runtime_call_;
  llvm::Function* entry_;
  std::string source_;
  bool converged_ = false;
};

}  // namespace wavemma
