#include "wavemma/sim/launch/jit/placement.h"

#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

#include "wavemma/sim/launch/address_map.h"

namespace wavemma {
namespace {

/// Between private variables, so that running off one does not land in the next.
constexpr int kPrivateGap = 256;

using ConstantSet = llvm::SmallPtrSet<const llvm::Constant*, 32>;

/// A variable's operand is its initial value, so this follows those too.
void collect_constants(const llvm::User& user, ConstantSet& found) {
  for (const llvm::Value* const operand : user.operands()) {
    const auto* const constant = llvm::dyn_cast<llvm::Constant>(operand);
    if (constant != nullptr && !llvm::isa<llvm::Function>(constant) && found.insert(constant).second) {
      collect_constants(*constant, found);
    }
  }
}

/// Appends a variable to a segment of `size` bytes, and gives its offset.
std::int64_t append(std::int64_t& size, std::int64_t bytes, llvm::Align align) {
  const auto offset = static_cast<std::int64_t>(llvm::alignTo(size, align));
  size = offset + std::min(bytes, std::int64_t{1} << 40);
  return offset;
}

bool is_in_byte_array(llvm::Type* outer, const Member& member) {
  return member.type->isIntegerTy(8) && member.path.size() > 1 &&
         llvm::ExtractValueInst::getIndexedType(outer, llvm::ArrayRef(member.path).drop_back())->isArrayTy();
}

void place_parameters(llvm::Function& kernel, VariablePlacement& placement) {
  const llvm::DataLayout& data = kernel.getDataLayout();
  for (const llvm::Argument& argument : kernel.args()) {
    llvm::Type* const pointee = argument.getPointeeInMemoryValueType();
    llvm::Type* const type = pointee != nullptr ? pointee : argument.getType();
    const llvm::MaybeAlign align = pointee != nullptr ? argument.getParamAlign() : std::nullopt;
    KernelParameter parameter{.type_name = type_name(*type),
                              .bytes = static_cast<std::int64_t>(data.getTypeAllocSize(type))};
    parameter.offset =
        append(placement.layout.kernarg_bytes, parameter.bytes, data.getValueOrABITypeAlignment(align, type));
    for (const Member& member : members_of(type, data)) {
      const ValueType element = describe_type(member.type->getScalarType(), data);
      for (int i = 0; i < describe_type(member.type, data).elements; ++i) {
        parameter.fields.push_back(
            {element, parameter.offset + member.offset + i * element.bytes(), is_in_byte_array(type, member)});
      }
    }
    if (pointee != nullptr) placement.addresses[&argument] = window_address(kKernargWindow) + parameter.offset;
    placement.layout.parameters.push_back(std::move(parameter));
  }
}

void place_globals(llvm::Function& kernel, VariablePlacement& placement) {
  ConstantSet used;
  for (const llvm::Instruction& instruction : llvm::instructions(kernel)) collect_constants(instruction, used);

  const llvm::DataLayout& data = kernel.getDataLayout();
  KernelLayout& layout = placement.layout;
  std::vector<const llvm::GlobalVariable*> dynamic;
  for (llvm::GlobalVariable& variable : kernel.getParent()->globals()) {
    if (!used.contains(&variable) || !variable.getValueType()->isSized()) continue;
    const auto bytes = static_cast<std::int64_t>(data.getTypeAllocSize(variable.getValueType()));
    if (static_cast<AddressSpace>(variable.getAddressSpace()) == AddressSpace::kLds) {
      const llvm::Align align = data.getValueOrABITypeAlignment(variable.getAlign(), variable.getValueType());
      placement.addresses[&variable] = append(layout.static_lds_bytes, bytes, bytes == 0 ? llvm::Align() : align);
      if (bytes == 0) dynamic.push_back(&variable);
    } else if (variable.hasInitializer()) {
      const std::uint64_t address = window_address(kFirstVariableWindow + layout.globals.size());
      placement.addresses[&variable] = address;
      placement.globals.push_back(&variable);
      layout.globals.push_back({llvm::demangle(variable.getName()), address, bytes, variable.isConstant()});
    }
  }
  for (const llvm::GlobalVariable* const variable : dynamic) {
    append(layout.static_lds_bytes, 0, data.getValueOrABITypeAlignment(variable->getAlign(), variable->getValueType()));
  }
  for (const llvm::GlobalVariable* const variable : dynamic) placement.addresses[variable] = layout.static_lds_bytes;
}

void place_allocas(llvm::Function& kernel, VariablePlacement& placement) {
  for (const llvm::Instruction& instruction : llvm::instructions(kernel)) {
    const auto* const variable = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
    const auto size = variable != nullptr ? variable->getAllocationSize(kernel.getDataLayout()) : std::nullopt;
    if (!size) continue;
    const auto bytes = static_cast<std::int64_t>(size->getKnownMinValue());
    placement.layout.private_bytes += kPrivateGap;
    const std::uint64_t address = append(placement.layout.private_bytes, bytes, variable->getAlign());
    placement.addresses[variable] = address;
    placement.layout.privates.push_back({variable->getName().str(), address, bytes});
  }
}

void append_members(const Member& outer, const llvm::DataLayout& layout, std::vector<Member>& members) {
  if (!outer.type->isAggregateType()) {
    if (!outer.type->isVoidTy()) members.push_back(outer);
    return;
  }
  auto* const record = llvm::dyn_cast<llvm::StructType>(outer.type);
  const std::uint64_t count = record != nullptr ? record->getNumElements() : outer.type->getArrayNumElements();
  for (unsigned i = 0; i < count; ++i) {
    Member inner = outer;
    inner.type = outer.type->getContainedType(record != nullptr ? i : 0);
    inner.offset += record != nullptr ? layout.getStructLayout(record)->getElementOffset(i)
                                      : layout.getTypeAllocSize(inner.type) * i;
    inner.path.push_back(i);
    append_members(inner, layout, members);
  }
}

}  // namespace

VariablePlacement place_variables(llvm::Function& kernel) {
  VariablePlacement placement;
  place_parameters(kernel, placement);
  place_globals(kernel, placement);
  place_allocas(kernel, placement);
  return placement;
}

std::vector<Member> members_of(llvm::Type* type, const llvm::DataLayout& layout) {
  std::vector<Member> members;
  append_members({.type = type}, layout, members);
  return members;
}

ValueType describe_type(llvm::Type* scalar_or_vector, const llvm::DataLayout& layout) {
  llvm::Type* const scalar = scalar_or_vector->getScalarType();
  ValueType type{.element_bits = static_cast<int>(layout.getTypeSizeInBits(scalar))};
  if (const auto* const vector = llvm::dyn_cast<llvm::FixedVectorType>(scalar_or_vector)) {
    type.elements = static_cast<int>(vector->getNumElements());
  }
  if (scalar->isPointerTy()) type.address_space = static_cast<AddressSpace>(scalar->getPointerAddressSpace());
  if (scalar->isHalfTy()) type.format = &kF16;
  if (scalar->isBFloatTy()) type.format = &kBf16;
  if (scalar->isFloatTy()) type.format = &kF32;
  if (scalar->isDoubleTy()) type.format = &kF64;
  return type;
}

std::string type_name(const llvm::Type& type) {
  std::string name;
  llvm::raw_string_ostream stream(name);
  type.print(stream, /*IsForDebug=*/false, /*NoDetails=*/true);
  return name;
}

}  // namespace wavemma
