#include "wavemma/sim/launch/jit/translate.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

#include "wavemma/sim/launch/address_map.h"
#include "wavemma/sim/launch/jit/arithmetic.h"
#include "wavemma/sim/launch/jit/flatten.h"
#include "wavemma/sim/launch/jit/host_builder.h"
#include "wavemma/sim/launch/jit/placement.h"

namespace wavemma {
namespace {

using llvm::Instruction;
using llvm::Type;
using llvm::Value;

constexpr std::int64_t kMaxVariableBytes = std::int64_t{1} << 30;

AddressSpace space_of(const Type* pointer) { return static_cast<AddressSpace>(pointer->getPointerAddressSpace()); }

/// 0 for a space that is not reached through one.
std::uint64_t aperture_of(AddressSpace space) {
  return std::uint64_t{space == AddressSpace::kLds       ? kLdsAperture
                       : space == AddressSpace::kPrivate ? kPrivateAperture
                                                         : 0}
         << 32;
}

bool is_supported(const Type* type) {
  if (type->isPointerTy()) return space_of(type) <= AddressSpace::kBufferResource;
  if (type->isAggregateType() || llvm::isa<llvm::FixedVectorType>(type))
    return llvm::all_of(type->subtypes(), is_supported);
  return type->isIntegerTy() || type->is16bitFPTy() || type->isFloatTy() || type->isDoubleTy() || type->isVoidTy() ||
         type->isLabelTy() || type->isMetadataTy() || type->isTokenTy();
}

/// The innermost line that is in the kernel's own file, rather than in a header.
std::string source_of(const Instruction& instruction) {
  const llvm::DISubprogram* const kernel = instruction.getFunction()->getSubprogram();
  for (const llvm::DILocation* at = instruction.getDebugLoc().get(); at != nullptr; at = at->getInlinedAt()) {
    const bool own = kernel == nullptr || at->getFilename() == kernel->getFilename() || at->getInlinedAt() == nullptr;
    if (own && at->getLine() != 0) return at->getFilename().str() + ":" + std::to_string(at->getLine());
  }
  return "";
}

class Translator {
 public:
  Translator(llvm::Function& kernel, llvm::Module& host, const Binder& bind, CompiledKernel& result)
      : kernel_(kernel), data_(kernel.getDataLayout()), b_(host, data_, bind, result), result_(result) {}

  void run() {
    placement_ = place_variables(kernel_);
    result_.layout = placement_.layout;
    const std::vector<llvm::BasicBlock*> order = reconvergence_order(kernel_);
    for (const llvm::BasicBlock* const block : order) values_[block] = b_.add_block();

    b_.start_block(host_block(order.front()));
    for (const auto [argument, parameter] : llvm::zip(kernel_.args(), result_.layout.parameters)) {
      if (!placement_.addresses.contains(&argument))
        values_[&argument] = b_.load_kernarg(argument.getType(), parameter.offset);
    }
    for (const auto [global, variable] : llvm::zip(placement_.globals, result_.layout.globals))
      initialize(*global, variable);
    for (llvm::BasicBlock* const block : order) translate_block(*block);
    for (llvm::BasicBlock* const block : order) {
      for (llvm::PHINode& phi : block->phis()) complete_phi(phi);
    }
  }

 private:
  llvm::BasicBlock* host_block(const llvm::BasicBlock* block) {
    return llvm::cast_or_null<llvm::BasicBlock>(values_.lookup(block));
  }
  GpuValue typed(Value* value) { return {host(value), value->getType()}; }

  Value* host(Value* value) {
    if (Value* const known = values_.lookup(value)) return known;
    if (const auto placed = placement_.addresses.find(value); placed != placement_.addresses.end()) {
      return llvm::ConstantInt::get(b_.host_type(value->getType()), placed->second, false, /*ImplicitTrunc=*/true);
    }
    auto* const constant = llvm::dyn_cast<llvm::Constant>(value);
    return constant != nullptr ? translate_constant(*constant) : b_.zero(value->getType());  // Refused already.
  }

  Value* translate_constant(llvm::Constant& constant) {
    Type* const type = constant.getType();
    if (llvm::isa<llvm::UndefValue>(constant) || constant.isNullValue()) return b_.zero(type);
    if (auto* const alias = llvm::dyn_cast<llvm::GlobalAlias>(&constant)) return host(alias->getAliasee());
    if (const auto* const expression = llvm::dyn_cast<llvm::ConstantExpr>(&constant)) {
      const llvm::unique_value instruction(expression->getAsInstruction());
      return translate(*llvm::cast<Instruction>(instruction.get()));  // The builder folds it.
    }
    if (type->isAggregateType() || type->isVectorTy()) {
      std::vector<llvm::Constant*> elements;
      while (llvm::Constant* const element = constant.getAggregateElement(elements.size())) {
        elements.push_back(llvm::cast<llvm::Constant>(host(element)));
      }
      if (type->isVectorTy()) return llvm::ConstantVector::get(elements);
      if (type->isStructTy()) return llvm::ConstantStruct::getAnon(elements);
      return llvm::ConstantArray::get(llvm::cast<llvm::ArrayType>(b_.host_type(type)), elements);
    }
    if (!type->isPointerTy()) return b_.CreateBitCast(&constant, b_.host_type(type));
    const std::string name = llvm::demangle(constant.getName());
    return b_.refuse(llvm::isa<llvm::Function>(constant) ? "the address of the function " + name
                                                         : "the variable " + name + ", which is not defined",
                     type);
  }

  void initialize(llvm::GlobalVariable& global, Variable& variable) {
    if (variable.bytes > kMaxVariableBytes) {
      b_.refuse("the variable " + variable.name + ", which is larger than 1 GiB", b_.getVoidTy());
      return;
    }
    variable.initial.resize(variable.bytes);
    if (global.getInitializer()->isNullValue() || llvm::isa<llvm::UndefValue>(global.getInitializer())) return;
    auto* const whole = llvm::cast<llvm::Constant>(host(global.getInitializer()));
    for (const Member& member : members_of(global.getValueType(), data_)) {
      llvm::Constant* part = whole;
      for (const unsigned index : member.path) part = part->getAggregateElement(index);
      const ValueType type = describe_type(member.type, data_);
      llvm::APInt bits(8 * type.bytes(), 0);
      for (int i = 0; i < type.elements; ++i) {
        llvm::Constant* const element = member.type->isVectorTy() ? part->getAggregateElement(i) : part;
        bits.insertBits(
            llvm::cast<llvm::ConstantInt>(b_.CreateBitCast(element, b_.getIntNTy(type.element_bits)))->getValue(),
            i * type.element_bits);
      }
      llvm::StoreIntToMemory(bits, reinterpret_cast<std::uint8_t*>(&variable.initial[member.offset]), type.bytes());
    }
  }

  void translate_block(llvm::BasicBlock& block) {
    b_.start_block(host_block(&block));
    done_.insert(&block);
    for (Instruction& instruction : block) {
      b_.set_source(source_of(instruction));
      // No lane starts a loop's next round before the others have finished this one.
      const auto is_done = [&](const llvm::BasicBlock* next) { return done_.contains(next); };
      if (instruction.isTerminator() && llvm::any_of(llvm::successors(&block), is_done)) b_.converge();
      if (!has_supported_types(instruction)) continue;
      Value* const value = translate(instruction);
      values_[&instruction] = value;
    }
  }

  bool has_supported_types(const Instruction& instruction) {
    const Type* type = instruction.getType();
    for (const Value* const operand : instruction.operands()) {
      if (is_supported(type)) type = operand->getType();
    }
    if (!is_supported(type)) b_.refuse("the type " + type_name(*type), b_.getVoidTy());
    return is_supported(type);
  }

  void complete_phi(llvm::PHINode& phi) {
    auto* const copy = llvm::cast_or_null<llvm::PHINode>(values_.lookup(&phi));
    for (const auto [value, from] : llvm::zip(phi.incoming_values(), phi.blocks())) {
      if (copy != nullptr && host_block(from) != nullptr) copy->addIncoming(host(value), host_block(from));
    }
  }

  Value* translate(Instruction& instruction) {
    if (Value* const value = translate_arithmetic(b_, instruction, [this](Value* v) { return host(v); })) return value;
    Type* const type = instruction.getType();
    const auto operand = [&](int i) { return host(instruction.getOperand(i)); };
    switch (instruction.getOpcode()) {
      case Instruction::PHI:
        return b_.CreatePHI(b_.host_type(type), instruction.getNumOperands());
      case Instruction::Br:
        return b_.Insert(instruction.getNumOperands() == 1
                             ? llvm::BranchInst::Create(host_block(instruction.getSuccessor(0)))
                             : llvm::BranchInst::Create(host_block(instruction.getSuccessor(0)),
                                                        host_block(instruction.getSuccessor(1)), operand(0)));
      case Instruction::Unreachable:
        b_.call_runtime("unreachable", {}, type);
        [[fallthrough]];
      case Instruction::Ret:
        return b_.CreateRetVoid();
      case Instruction::Select:
        return b_.CreateSelect(operand(0), operand(1), operand(2));
      case Instruction::Freeze:
        return operand(0);
      case Instruction::Trunc:
      case Instruction::ZExt:
      case Instruction::IntToPtr:
      case Instruction::PtrToInt:
      case Instruction::PtrToAddr:
        return b_.CreateZExtOrTrunc(operand(0), b_.host_type(type));
      case Instruction::SExt:
        return b_.CreateSExt(operand(0), type);
      case Instruction::BitCast:
        return b_.CreateBitCast(operand(0), b_.host_type(type));
      case Instruction::AddrSpaceCast:
        return cast_pointer(typed(instruction.getOperand(0)), type);
      case Instruction::GetElementPtr:
        return offset_pointer(llvm::cast<llvm::GetElementPtrInst>(instruction));
      case Instruction::ExtractElement:
        return b_.CreateExtractElement(operand(0), element_index(operand(0), operand(1)));
      case Instruction::InsertElement:
        return b_.CreateInsertElement(operand(0), operand(1), element_index(operand(0), operand(2)));
      case Instruction::ShuffleVector: {
        std::vector<int> mask = llvm::cast<llvm::ShuffleVectorInst>(instruction).getShuffleMask();
        std::ranges::replace(mask, llvm::PoisonMaskElem, 0);
        return b_.CreateShuffleVector(operand(0), operand(1), mask);
      }
      case Instruction::ExtractValue:
        return b_.CreateExtractValue(operand(0), llvm::cast<llvm::ExtractValueInst>(instruction).getIndices());
      case Instruction::InsertValue:
        return b_.CreateInsertValue(operand(0), operand(1),
                                    llvm::cast<llvm::InsertValueInst>(instruction).getIndices());
      case Instruction::Call:
        return translate_call(llvm::cast<llvm::CallInst>(instruction));
      default:
        return translate_memory(instruction);
    }
  }

  Value* element_index(const Value* vector, Value* index) {
    const unsigned elements = llvm::cast<llvm::FixedVectorType>(vector->getType())->getNumElements();
    return b_.CreateURem(b_.CreateZExtOrTrunc(index, b_.getInt32Ty()), b_.getInt32(elements));
  }

  Value* translate_memory(Instruction& instruction) {
    Type* const type = instruction.getType();
    const auto operand = [&](int i) { return typed(instruction.getOperand(i)); };
    switch (instruction.getOpcode()) {
      case Instruction::Alloca:
        return placement_.addresses.contains(&instruction) ? host(&instruction)
                                                           : b_.refuse("an alloca whose size is not constant", type);
      case Instruction::Load:
        return b_.assemble(type, [&](Type* member, std::int64_t offset) {
          return b_.call_runtime(instruction.isAtomic() ? "load.atomic" : "load", {advance(operand(0), offset)},
                                 member);
        });
      case Instruction::Store: {
        const GpuValue whole = operand(0);
        for (const Member& member : members_of(whole.type, data_)) {
          Value* const part = member.path.empty() ? whole.value : b_.CreateExtractValue(whole.value, member.path);
          b_.call_runtime(instruction.isAtomic() ? "store.atomic" : "store",
                          {advance(operand(1), member.offset), {part, member.type}}, type);
        }
        return nullptr;
      }
      case Instruction::AtomicRMW: {
        const llvm::AtomicRMWInst::BinOp operation = llvm::cast<llvm::AtomicRMWInst>(instruction).getOperation();
        return b_.call_runtime("atomicrmw", {operand(0), operand(1)}, type,
                               llvm::AtomicRMWInst::getOperationName(operation));
      }
      case Instruction::AtomicCmpXchg:
        return b_.call_runtime("cmpxchg", {operand(0), operand(1), operand(2)}, type);
      case Instruction::Fence:
        return nullptr;  // Every access is complete before the wave goes on.
      default:
        return b_.refuse(std::string("the instruction ") + instruction.getOpcodeName(), type);
    }
  }

  /// The sum wraps in the offset's width, which for a buffer pointer is less than the pointer's.
  Value* add_offset(Value* pointer, Value* offset) {
    Type* const type = pointer->getType();
    Value* const low = b_.CreateTrunc(pointer, offset->getType());
    Value* const sum = b_.CreateAdd(low, offset);
    return type == offset->getType() ? sum : b_.CreateXor(pointer, b_.CreateZExt(b_.CreateXor(low, sum), type));
  }

  GpuValue advance(GpuValue pointer, std::int64_t bytes) {
    return {add_offset(pointer.value, llvm::ConstantInt::get(data_.getIndexType(pointer.type), bytes)), pointer.type};
  }

  Value* offset_pointer(llvm::GetElementPtrInst& gep) {
    const auto spread = [&](Value* value) {
      const auto* const vector = llvm::dyn_cast<llvm::VectorType>(gep.getType());
      return vector == nullptr || value->getType()->isVectorTy()
                 ? value
                 : b_.CreateVectorSplat(vector->getElementCount(), value);
    };
    Type* const offset_type = data_.getIndexType(gep.getType());
    const auto constant = [&](std::uint64_t bytes) {
      return llvm::ConstantInt::get(offset_type, bytes, false, /*ImplicitTrunc=*/true);
    };
    Value* pointer = spread(host(gep.getPointerOperand()));
    for (auto step = llvm::gep_type_begin(gep); step != llvm::gep_type_end(gep); ++step) {
      if (llvm::StructType* const record = step.getStructTypeOrNull()) {
        const std::uint64_t field = llvm::cast<llvm::Constant>(step.getOperand())->getUniqueInteger().getZExtValue();
        pointer = add_offset(pointer, constant(data_.getStructLayout(record)->getElementOffset(field)));
      } else {
        Value* const index = b_.CreateSExtOrTrunc(spread(host(step.getOperand())), offset_type);
        pointer = add_offset(pointer, b_.CreateMul(index, constant(step.getSequentialElementStride(data_))));
      }
    }
    return pointer;
  }

  /// In LDS and private memory, the null pointer is all ones.
  Value* cast_pointer(GpuValue from, Type* to) {
    const AddressSpace source = space_of(from.type);
    const AddressSpace destination = space_of(to);
    Value* const resized = b_.CreateZExtOrTrunc(from.value, b_.host_type(to));
    if (source == AddressSpace::kBufferResource && destination == AddressSpace::kBufferPointer)
      return b_.CreateShl(resized, 32);
    if (source == AddressSpace::kFlat && aperture_of(destination) != 0) {
      return b_.CreateSelect(b_.CreateIsNull(from.value), b_.CreateNot(b_.zero(to)), resized);
    }
    if (destination == AddressSpace::kFlat && aperture_of(source) != 0) {
      return b_.CreateSelect(b_.CreateIsNull(b_.CreateNot(from.value)), b_.zero(to),
                             b_.CreateOr(resized, aperture_of(source)));
    }
    if (resized == from.value && resized->getType()->isIntOrIntVectorTy(64)) return resized;
    return b_.refuse("a cast from " + type_name(*from.type) + " to " + type_name(*to), to);
  }

  Value* translate_call(llvm::CallInst& call) {
    if (call.isInlineAsm()) return translate_assembly(call);
    const llvm::Function* const callee = call.getCalledFunction();
    if (callee == nullptr) return b_.refuse("a call through a pointer", call.getType());
    if (llvm::isa<llvm::ConvergenceControlInst>(call)) return nullptr;
    const llvm::Intrinsic::ID id = callee->getIntrinsicID();
    const llvm::StringRef name =
        id != llvm::Intrinsic::not_intrinsic ? llvm::Intrinsic::getBaseName(id) : callee->getName();
    if (name == "llvm.amdgcn.addrspacecast.nonnull") return cast_pointer(typed(call.getArgOperand(0)), call.getType());
    if (name == "llvm.ptrmask") {
      Value* const pointer = host(call.getArgOperand(0));
      return b_.CreateAnd(pointer,
                          b_.CreateNot(b_.CreateZExt(b_.CreateNot(host(call.getArgOperand(1))), pointer->getType())));
    }
    std::vector<GpuValue> arguments;
    std::string text;
    for (Value* const argument : call.args()) {
      const auto* const metadata = llvm::dyn_cast<llvm::MetadataAsValue>(argument);
      if (metadata == nullptr) {
        arguments.push_back(typed(argument));
      } else if (const auto* const string = llvm::dyn_cast<llvm::MDString>(metadata->getMetadata())) {
        text += string->getString();
      }
    }
    return b_.call_runtime(name, arguments, call.getType(), text);
  }

  /// The runtime gets `$N` as its argument N. For `$0`, the result, that is the input which it is tied to, or zero.
  Value* translate_matrix_assembly(llvm::CallInst& call, const llvm::InlineAsm& assembly) {
    Type* const type = call.getType();
    if (!type->isVectorTy()) return b_.refuse("a matrix instruction in inline assembly without one output", type);
    // Only the output has no argument, so constraint N is argument N - 1.
    const int tied = assembly.ParseConstraints().front().MatchingInput;
    std::vector<GpuValue> arguments{tied > 0 ? typed(call.getArgOperand(tied - 1))
                                             : GpuValue{.value = b_.zero(type), .type = type}};
    for (Value* const argument : call.args()) arguments.push_back(typed(argument));
    return b_.call_runtime(kMatrixAssembly, arguments, type, assembly.getAsmString());
  }

  /// Otherwise the runtime accepts only instructions that write no register, so an output is the input that it is tied
  /// to.
  Value* translate_assembly(llvm::CallInst& call) {
    const auto& assembly = *llvm::cast<llvm::InlineAsm>(call.getCalledOperand());
    const llvm::StringRef text = llvm::StringRef(assembly.getAsmString()).ltrim();
    for (const char* const start : {"v_mfma", "v_smfmac", "v_wmma", "v_swmmac"}) {
      if (text.starts_with(start)) return translate_matrix_assembly(call, assembly);
    }
    b_.call_runtime("asm", {}, b_.getVoidTy(), assembly.getAsmString());
    const llvm::InlineAsm::ConstraintInfoVector constraints = assembly.ParseConstraints();
    auto output = constraints.begin();
    return b_.assemble(call.getType(), [&](Type* type, std::int64_t /*offset*/) -> Value* {
      const int tied = output != constraints.end() ? output++->MatchingInput : -1;
      if (tied < 0) return b_.zero(type);
      const auto argument = std::count_if(constraints.begin(), constraints.begin() + tied,
                                          [](const auto& constraint) { return constraint.hasArg(); });
      Value* const input = host(call.getArgOperand(argument));
      return input->getType() == b_.host_type(type) ? input : b_.refuse("inline assembly that ties two types", type);
    });
  }

  llvm::Function& kernel_;
  const llvm::DataLayout& data_;
  HostBuilder b_;
  CompiledKernel& result_;
  VariablePlacement placement_;
  llvm::DenseMap<const Value*, Value*> values_;
  llvm::SmallPtrSet<const llvm::BasicBlock*, 32> done_;
};

}  // namespace

void translate_kernel(llvm::Function& kernel, llvm::Module& host, const Binder& bind, CompiledKernel& result) {
  Translator(kernel, host, bind, result).run();
}

}  // namespace wavemma
