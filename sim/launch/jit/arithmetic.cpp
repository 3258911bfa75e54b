#include "wavemma/sim/launch/jit/arithmetic.h"

#include <llvm/IR/IntrinsicInst.h>

namespace wavemma {
namespace {

using llvm::Instruction;
using llvm::Value;
namespace intrinsic = llvm::Intrinsic;

Value* integer_like(const Value* value, std::uint64_t number) {
  return llvm::ConstantInt::get(value->getType(), number);
}

/// The multiplication that is fused into this addition or subtraction by way of that operand, if any.
llvm::BinaryOperator* contracted_product(const Instruction& sum, int operand) {
  auto* const product = llvm::dyn_cast<llvm::BinaryOperator>(sum.getOperand(operand));
  const bool fuses = product != nullptr && product->getOpcode() == Instruction::FMul && product->hasAllowContract() &&
                     sum.hasAllowContract() && product->hasOneUse();
  return fuses ? product : nullptr;
}

class ArithmeticTranslator {
 public:
  ArithmeticTranslator(HostBuilder& builder, Instruction& instruction, ValueLookup host)
      : b_(builder), instruction_(instruction), type_(instruction.getType()), host_(host) {}

  Value* translate() {
    const unsigned opcode = instruction_.getOpcode();
    if (auto* const call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction_)) return translate_intrinsic(*call);
    if (const auto* const compare = llvm::dyn_cast<llvm::CmpInst>(&instruction_)) {
      return b_.CreateCmp(compare->getPredicate(), wide_operand(0), wide_operand(1));
    }
    if (instruction_.isBinaryOp()) {
      const auto binary = static_cast<Instruction::BinaryOps>(opcode);
      return type_->isFPOrFPVectorTy() ? float_operation(binary) : integer_operation(binary);
    }
    switch (opcode) {
      case Instruction::FNeg:
        return b_.CreateBitCast(b_.CreateXor(operand_bits(0), sign_bit()), b_.host_type(type_));
      case Instruction::FPExt:
      case Instruction::FPTrunc:
        return narrow(b_.CreateFPCast(wide_operand(0), wide_type(type_)));
      case Instruction::SIToFP:
        return narrow(b_.CreateSIToFP(operand(0), wide_type(type_)));
      case Instruction::UIToFP:
        return narrow(b_.CreateUIToFP(operand(0), wide_type(type_)));
      case Instruction::FPToSI:
        return b_.CreateIntrinsic(type_, intrinsic::fptosi_sat, {wide_operand(0)});
      case Instruction::FPToUI:
        return b_.CreateIntrinsic(type_, intrinsic::fptoui_sat, {wide_operand(0)});
      default:
        return nullptr;
    }
  }

 private:
  Value* operand(int i) { return host_(instruction_.getOperand(i)); }
  Value* wide_operand(int i) { return widen(instruction_.getOperand(i)); }
  Value* operand_bits(int i) {
    return b_.CreateBitCast(operand(i), type_->getWithNewType(b_.getIntNTy(type_->getScalarSizeInBits())));
  }
  [[nodiscard]] llvm::APInt sign_bit() const { return llvm::APInt::getSignMask(type_->getScalarSizeInBits()); }

  /// 16-bit floats are computed in f64, which has the bits to make the second rounding harmless. The exceptions are
  /// in bf16: a multiply-add whose terms lie over 53 bits apart, and an integer as long as that.
  llvm::Type* wide_type(llvm::Type* type) {
    return type->getScalarType()->is16bitFPTy() ? type->getWithNewType(b_.getDoubleTy()) : type;
  }

  Value* widen(Value* gpu_value) { return widen({host_(gpu_value), gpu_value->getType()}); }
  Value* widen(GpuValue narrow) {
    if (!narrow.type->getScalarType()->is16bitFPTy()) return narrow.value;
    llvm::Type* const f32 = narrow.type->getWithNewType(b_.getFloatTy());
    Value* const code = b_.CreateZExt(narrow.value, narrow.type->getWithNewType(b_.getInt32Ty()));
    Value* bits = b_.CreateShl(code, 16);
    if (narrow.type->getScalarType()->isHalfTy()) {
      // With its fields moved to an f32's, an f16 is too small by the difference of the biases, subnormals included.
      Value* const fields = b_.CreateShl(b_.CreateAnd(code, 0x7fff), 13);
      Value* const finite = b_.CreateFMul(b_.CreateBitCast(fields, f32), llvm::ConstantFP::get(f32, 0x1p112));
      Value* const magnitude =
          b_.CreateSelect(b_.CreateICmpULT(fields, integer_like(code, 0x7c00 << 13)),
                          b_.CreateBitCast(finite, code->getType()), b_.CreateOr(fields, 0x7f800000));
      bits = b_.CreateOr(magnitude, b_.CreateAnd(bits, 0x80000000));
    }
    return b_.CreateFPExt(b_.CreateBitCast(bits, f32), wide_type(narrow.type));
  }

  /// To the instruction's type. Hosts differ in the NaNs that they make, so all become the same one.
  Value* narrow(Value* wide) {
    wide = b_.CreateSelect(b_.CreateFCmpUNO(wide, wide), llvm::ConstantFP::getQNaN(wide->getType()), wide);
    return wide->getType() == type_ ? wide : b_.call_runtime("narrow", {{wide, wide->getType()}}, type_);
  }

  Value* fused(Value* a, Value* b, Value* c) {
    return narrow(b_.CreateIntrinsic(a->getType(), intrinsic::fma, {a, b, c}));
  }

  void note_if_relaxed(const char* name) {
    if (instruction_.hasApproxFunc() || instruction_.hasAllowReciprocal() ||
        instruction_.hasMetadata(llvm::LLVMContext::MD_fpmath)) {
      b_.note_approximate(name);
    }
  }

  Value* float_operation(Instruction::BinaryOps opcode) {
    if (opcode == Instruction::FDiv) note_if_relaxed("fdiv");
    for (int side = 0; side < 2 && (opcode == Instruction::FAdd || opcode == Instruction::FSub); ++side) {
      const llvm::BinaryOperator* const product = contracted_product(instruction_, side);
      if (product == nullptr) continue;
      Value* factor = widen(product->getOperand(0));
      Value* addend = wide_operand(1 - side);
      Value*& subtracted = side == 0 ? addend : factor;
      if (opcode == Instruction::FSub) subtracted = b_.CreateFNeg(subtracted);
      return fused(factor, widen(product->getOperand(1)), addend);
    }
    return narrow(b_.CreateBinOp(opcode, wide_operand(0), wide_operand(1)));
  }

  /// Where the IR leaves the result open, a shift count wraps as on the GPU, and a divisor counts as 1.
  Value* integer_operation(Instruction::BinaryOps opcode) {
    Value* const left = operand(0);
    Value* right = operand(1);
    const unsigned width = type_->getScalarSizeInBits();
    if (instruction_.isShift() && width > 1) right = b_.CreateURem(right, integer_like(right, width));
    if (instruction_.isIntDivRem()) {
      Value* faults = b_.CreateIsNull(right);
      if (opcode == Instruction::SDiv || opcode == Instruction::SRem) {
        faults = b_.CreateOr(faults, b_.CreateAnd(b_.CreateICmpEQ(left, llvm::ConstantInt::get(type_, sign_bit())),
                                                  b_.CreateIsNull(b_.CreateNot(right))));
      }
      right = b_.CreateSelect(faults, integer_like(right, 1), right);
    }
    return b_.CreateBinOp(opcode, left, right);
  }

  /// In ascending order of the elements.
  Value* reduce(const llvm::IntrinsicInst& call, llvm::function_ref<Value*(GpuValue, GpuValue)> combine) {
    const Value* const vector = call.getArgOperand(call.arg_size() - 1);
    Value* result = call.arg_size() == 2 ? operand(0) : nullptr;
    for (unsigned i = 0; i < llvm::cast<llvm::FixedVectorType>(vector->getType())->getNumElements(); ++i) {
      Value* const element = b_.CreateExtractElement(operand(call.arg_size() - 1), i);
      result = result == nullptr ? element : combine({result, type_}, {element, type_});
    }
    return result;
  }
  Value* reduce(const llvm::IntrinsicInst& call, Instruction::BinaryOps opcode) {
    return reduce(call, [&](GpuValue x, GpuValue y) {
      Value* const left = widen(x);
      return narrow(b_.CreateBinOp(opcode, left, widen(y)));
    });
  }
  Value* reduce(const llvm::IntrinsicInst& call, std::string_view builtin) {
    return reduce(call, [&](GpuValue x, GpuValue y) { return b_.call_runtime(builtin, {x, y}, type_); });
  }

  Value* translate_intrinsic(llvm::IntrinsicInst& call) {
    const intrinsic::ID id = call.getIntrinsicID();
    switch (id) {
      case intrinsic::fabs:
        return b_.CreateBitCast(b_.CreateAnd(operand_bits(0), ~sign_bit()), b_.host_type(type_));
      case intrinsic::copysign:
        return b_.CreateBitCast(
            b_.CreateOr(b_.CreateAnd(operand_bits(0), ~sign_bit()), b_.CreateAnd(operand_bits(1), sign_bit())),
            b_.host_type(type_));
      case intrinsic::fma:
      case intrinsic::fmuladd:
        return fused(wide_operand(0), wide_operand(1), wide_operand(2));
      case intrinsic::sqrt:
        note_if_relaxed("llvm.sqrt");
        [[fallthrough]];
      case intrinsic::floor:
      case intrinsic::ceil:
      case intrinsic::trunc:
      case intrinsic::rint:
      case intrinsic::nearbyint:
      case intrinsic::round:
      case intrinsic::roundeven:
        return narrow(b_.CreateIntrinsic(wide_type(type_), id, {wide_operand(0)}));
      case intrinsic::fptosi_sat:
      case intrinsic::fptoui_sat:
        return b_.CreateIntrinsic(type_, id, {wide_operand(0)});
      case intrinsic::vector_reduce_fadd:
        return reduce(call, Instruction::FAdd);
      case intrinsic::vector_reduce_fmul:
        return reduce(call, Instruction::FMul);
      case intrinsic::vector_reduce_fmax:
        return reduce(call, "llvm.maxnum");
      case intrinsic::vector_reduce_fmin:
        return reduce(call, "llvm.minnum");
      case intrinsic::vector_reduce_fmaximum:
        return reduce(call, "llvm.maximum");
      case intrinsic::vector_reduce_fminimum:
        return reduce(call, "llvm.minimum");
      case intrinsic::abs:
      case intrinsic::ctlz:
      case intrinsic::cttz:
        return b_.CreateIntrinsic(type_, id, {operand(0), /*may be poison=*/b_.getFalse()});
      case intrinsic::arithmetic_fence:
      case intrinsic::launder_invariant_group:
      case intrinsic::strip_invariant_group:
        return operand(0);
      default:
        return integer_intrinsic(call);
    }
  }

  Value* integer_intrinsic(llvm::IntrinsicInst& call) {
    const auto is_integer = [](const Value* value) { return value->getType()->isIntOrIntVectorTy(); };
    const llvm::Function& callee = *call.getCalledFunction();
    if (callee.isTargetIntrinsic() || !callee.isSpeculatable() || type_->isVoidTy() || call.arg_empty() ||
        !llvm::all_of(call.args(), is_integer)) {
      return nullptr;
    }
    std::vector<Value*> arguments;
    for (Value* const argument : call.args()) arguments.push_back(host_(argument));
    return b_.CreateIntrinsic(type_, call.getIntrinsicID(), arguments);
  }

  HostBuilder& b_;
  Instruction& instruction_;
  llvm::Type* type_;
  ValueLookup host_;
};

}  // namespace

Value* translate_arithmetic(HostBuilder& builder, Instruction& instruction, ValueLookup host) {
  return ArithmeticTranslator(builder, instruction, host).translate();
}

}  // namespace wavemma
