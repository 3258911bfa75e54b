#include "wavemma/sim/launch/llvm/parameter_fields.h"

#include <fmt/core.h>
#include <llvm/AsmParser/LLParser.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/SourceMgr.h>

namespace wavemma {
namespace {

/// Far more than a kernarg segment holds.
constexpr std::int64_t kMostBytesWithFields = 1 << 20;

/// IR from MLIR may name no target.
std::optional<std::string> default_data_layout(llvm::StringRef /*triple*/, llvm::StringRef layout) {
  return layout.empty() ? std::optional(llvm::Triple("amdgcn-amd-amdhsa").computeDataLayout()) : std::nullopt;
}

/// Null if it cannot be read. Of bitcode only the declarations are.
std::unique_ptr<llvm::Module> read_declarations(llvm::StringRef ir, llvm::LLVMContext& context) {
  if (llvm::isBitcode(ir.bytes_begin(), ir.bytes_end())) {
    auto module = llvm::getLazyBitcodeModule({ir, ""}, context, /*ShouldLazyLoadMetadata=*/true, /*IsImporting=*/false,
                                             llvm::ParserCallbacks(default_data_layout));
    if (module) return std::move(*module);
    llvm::consumeError(module.takeError());
    return nullptr;
  }
  auto module = std::make_unique<llvm::Module>("", context);
  llvm::SourceMgr sources;
  sources.setDiagHandler([](const llvm::SMDiagnostic&, void*) {});
  sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBufferCopy(ir), llvm::SMLoc());
  llvm::SMDiagnostic problem;
  // Upgrading debug information would run the verifier, and end the process if that fails.
  llvm::LLParser parser(sources.getMemoryBuffer(1)->getBuffer(), sources, problem, module.get(), nullptr, context);
  if (parser.Run(/*UpgradeDebugInfo=*/false, default_data_layout)) return nullptr;
  return module;
}

std::string field_type_name(const llvm::Type& scalar, std::uint64_t bits) {
  if (scalar.isPointerTy() && bits == 64) return "pointer";
  if (scalar.isPointerTy() && bits == 32) return "short pointer";
  if (scalar.isBFloatTy()) return "bf16";
  return fmt::format("{}{}", scalar.isFloatingPointTy() ? 'f' : 'i', bits);
}

std::int64_t allocated_bytes(llvm::Type* type, const llvm::DataLayout& layout) {
  return static_cast<std::int64_t>(layout.getTypeAllocSize(type).getKnownMinValue());
}

struct FieldPlace {
  std::int64_t offset = 0;
  bool is_nested = false;
  bool in_nested_array = false;  ///< It is an element of an array that is not itself the parameter.
};

void append_fields(llvm::Type* type, FieldPlace place, const llvm::DataLayout& layout,
                   std::vector<ParameterField>& fields) {
  if (allocated_bytes(type, layout) == 0) return;
  if (auto* const record = llvm::dyn_cast<llvm::StructType>(type)) {
    for (unsigned i = 0; i < record->getNumElements(); ++i) {
      const auto offset =
          static_cast<std::int64_t>(layout.getStructLayout(record)->getElementOffset(i).getKnownMinValue());
      append_fields(record->getElementType(i), {.offset = place.offset + offset, .is_nested = true}, layout, fields);
    }
  } else if (type->isArrayTy()) {
    llvm::Type* const element = type->getArrayElementType();
    const std::int64_t stride = allocated_bytes(element, layout);
    for (std::int64_t offset = 0; offset < allocated_bytes(type, layout); offset += stride) {
      append_fields(element, {.offset = place.offset + offset, .is_nested = true, .in_nested_array = place.is_nested},
                    layout, fields);
    }
  } else {
    const auto* const vector = llvm::dyn_cast<llvm::FixedVectorType>(type);
    const std::uint64_t bits = layout.getTypeSizeInBits(type->getScalarType()).getKnownMinValue();
    // A vector's elements are packed, so those that are not whole bytes make one integer.
    const bool is_split = vector != nullptr && bits % 8 == 0;
    const std::uint64_t field_bits = is_split ? bits : layout.getTypeSizeInBits(type).getKnownMinValue();
    const int bytes = static_cast<int>((field_bits + 7) / 8);
    const std::int64_t count = is_split ? vector->getNumElements() : 1;
    for (std::int64_t i = 0; i < count; ++i) {
      fields.push_back({.offset = place.offset + i * bytes,
                        .bytes = bytes,
                        .type = field_type_name(*type->getScalarType(), field_bits),
                        .may_be_padding = place.in_nested_array && type->isIntegerTy(8)});
    }
  }
}

/// The metadata lists the function's parameters in order, and then the hidden ones.
void add_fields_of(const llvm::Function& function, std::vector<KernelParameter>& parameters) {
  const llvm::DataLayout& layout = function.getDataLayout();
  std::vector<llvm::Type*> types;
  for (const llvm::Argument& argument : function.args()) {
    if (argument.hasAttribute("amdgpu-hidden-argument")) continue;
    llvm::Type* const type = argument.hasByRefAttr() ? argument.getParamByRefType() : argument.getType();
    if (types.size() == parameters.size() || !type->isSized()) return;
    const std::int64_t bytes = allocated_bytes(type, layout);
    if (bytes != parameters[types.size()].bytes || bytes > kMostBytesWithFields) return;
    types.push_back(type);
  }
  for (std::size_t i = 0; i < types.size(); ++i) append_fields(types[i], {}, layout, parameters[i].fields);
}

}  // namespace

void add_parameter_fields(std::string_view ir, std::span<KernelInfo> kernels) {
  llvm::LLVMContext context;
  // The default handler prints, and ends the process at an error.
  context.setDiagnosticHandlerCallBack([](const llvm::DiagnosticInfo*, void*) {});
  const std::unique_ptr<llvm::Module> module = read_declarations(ir, context);
  if (!module) return;
  for (KernelInfo& kernel : kernels) {
    const llvm::Function* const function = module->getFunction(kernel.name);
    if (function != nullptr && kernel.parameters) add_fields_of(*function, *kernel.parameters);
  }
}

}  // namespace wavemma
