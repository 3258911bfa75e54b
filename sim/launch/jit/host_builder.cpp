#include "wavemma/sim/launch/jit/host_builder.h"

#include <llvm/IR/Module.h>

#include "wavemma/sim/launch/jit/placement.h"
#include "wavemma/sim/launch/jit/translate.h"
#include "wavemma/support/error.h"

namespace wavemma {
namespace {

/// Those of a KernelEntry.
enum EntryParameter { kLane, kValues, kKernarg, kCallAlone, kCallWithWave, kEntryParameters };

}  // namespace

HostBuilder::HostBuilder(llvm::Module& host, const llvm::DataLayout& gpu_layout, const Binder& bind,
                         CompiledKernel& result)
    : IRBuilder(host.getContext()),
      gpu_layout_(gpu_layout),
      bind_(bind),
      result_(result),
      runtime_call_(llvm::FunctionType::get(getVoidTy(), {getPtrTy(), getInt32Ty()}, false)),
      entry_(llvm::Function::Create(
          llvm::FunctionType::get(getVoidTy(), std::vector<llvm::Type*>(kEntryParameters, getPtrTy()), false),
          llvm::Function::ExternalLinkage, kEntryName, host)) {
  entry_->setDoesNotThrow();
}

llvm::Type* HostBuilder::host_type(llvm::Type* gpu_type) {
  llvm::Type* const scalar = gpu_type->getScalarType();
  if (scalar->isPointerTy() || scalar->is16bitFPTy()) {
    return gpu_type->getWithNewType(getIntNTy(gpu_layout_.getTypeSizeInBits(scalar)));
  }
  if (gpu_type->isArrayTy()) {
    return llvm::ArrayType::get(host_type(gpu_type->getArrayElementType()), gpu_type->getArrayNumElements());
  }
  if (!gpu_type->isStructTy()) return gpu_type;
  std::vector<llvm::Type*> fields;
  for (llvm::Type* const field : gpu_type->subtypes()) fields.push_back(host_type(field));
  return llvm::StructType::get(getContext(), fields);
}

llvm::BasicBlock* HostBuilder::add_block() { return llvm::BasicBlock::Create(getContext(), "", entry_); }

void HostBuilder::start_block(llvm::BasicBlock* block) {
  SetInsertPoint(block);
  converged_ = false;
}

llvm::Value* HostBuilder::assemble(llvm::Type* gpu_type,
                                   llvm::function_ref<llvm::Value*(llvm::Type*, std::int64_t)> member) {
  if (gpu_type->isVoidTy()) return nullptr;
  if (!gpu_type->isAggregateType()) return member(gpu_type, 0);
  llvm::Value* whole = zero(gpu_type);
  for (const Member& part : members_of(gpu_type, gpu_layout_)) {
    whole = CreateInsertValue(whole, member(part.type, part.offset), part.path);
  }
  return whole;
}

llvm::Value* HostBuilder::load_kernarg(llvm::Type* gpu_type, std::int64_t offset) {
  return assemble(gpu_type, [&](llvm::Type* type, std::int64_t within) {
    return CreateAlignedLoad(host_type(type), byte_at(entry_->getArg(kKernarg), offset + within), llvm::Align());
  });
}

llvm::Value* HostBuilder::call_runtime(std::string_view name, llvm::ArrayRef<GpuValue> arguments,
                                       llvm::Type* gpu_result, std::string_view text) {
  CallSite site{.name = std::string(name), .text = std::string(text), .source = source_};
  int bytes = 0;
  const auto place = [&](llvm::Type* type) {
    const CallValue value{describe_type(type, gpu_layout_), bytes};
    bytes += (value.type.bytes() + 7) / 8 * 8;
    return value;
  };
  std::vector<llvm::Value*> inputs;
  for (const GpuValue& argument : arguments) {
    for (const Member& member : members_of(argument.type, gpu_layout_)) {
      inputs.push_back(member.path.empty() ? argument.value : CreateExtractValue(argument.value, member.path));
      site.arguments.push_back(place(member.type));
      if (const auto* const constant = llvm::dyn_cast<llvm::ConstantInt>(inputs.back())) {
        if (member.type->isIntegerTy()) site.arguments.back().constant = constant->getValue().tryZExtValue();
      }
    }
  }
  for (const Member& member : members_of(gpu_result, gpu_layout_)) site.results.push_back(place(member.type));
  result_.value_bytes = std::max(result_.value_bytes, bytes);

  Binding binding;
  try {
    binding = bind_(site);
  } catch (const Error& error) {
    return refuse(error.what(), gpu_result);
  }
  if (binding.kind == CallKind::kNothing) return gpu_result->isVoidTy() ? nullptr : zero(gpu_result);
  if (binding.kind == CallKind::kLaneAfterStores) converge();
  converged_ |= binding.kind == CallKind::kWave;

  llvm::Value* const values = entry_->getArg(kValues);
  for (const auto [input, argument] : llvm::zip(inputs, site.arguments)) {
    llvm::Value* const whole_bytes = input->getType()->isIntegerTy(1) ? CreateZExt(input, getInt8Ty()) : input;
    CreateAlignedStore(whole_bytes, byte_at(values, argument.offset), llvm::Align());
  }
  CreateCall(runtime_call_, entry_->getArg(binding.kind == CallKind::kWave ? kCallWithWave : kCallAlone),
             {entry_->getArg(kLane), getInt32(binding.site)});
  auto next_result = site.results.begin();
  return assemble(gpu_result, [&](llvm::Type* type, std::int64_t /*offset*/) {
    llvm::Type* const stored = type->isIntegerTy(1) ? getInt8Ty() : host_type(type);
    return CreateTrunc(CreateAlignedLoad(stored, byte_at(values, next_result++->offset), llvm::Align()),
                       host_type(type));
  });
}

void HostBuilder::converge() {
  if (!converged_) call_runtime("converge", {}, getVoidTy());
}

llvm::Value* HostBuilder::refuse(const std::string& what, llvm::Type* gpu_type) {
  result_.unsupported.insert(what);
  return gpu_type->isVoidTy() ? nullptr : zero(gpu_type);
}

}  // namespace wavemma
