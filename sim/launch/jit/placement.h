// Where a kernel's parameters and variables lie, by the GPU's data layout.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "wavemma/sim/launch/jit/jit.h"

namespace llvm {
class DataLayout;
class Function;
class GlobalVariable;
class Type;
class Value;
}  // namespace llvm

namespace wavemma {

struct VariablePlacement {
  KernelLayout layout;                                    ///< Without the variables' initial values.
  std::map<const llvm::Value*, std::uint64_t> addresses;  ///< Of variables, allocas and `byref` parameters.
  std::vector<llvm::GlobalVariable*> globals;             ///< Those of `layout.globals`.
};

/// Leaves out what has no address here: undefined variables, and allocas whose size is not constant.
[[nodiscard]] VariablePlacement place_variables(llvm::Function& kernel);

/// A scalar or a vector within a struct or an array.
struct Member {
  llvm::Type* type = nullptr;
  std::int64_t offset = 0;
  std::vector<unsigned> path;  ///< As `extractvalue` takes it.
};

/// In order. A scalar or a vector is its own only member, and `void` has none.
[[nodiscard]] std::vector<Member> members_of(llvm::Type* type, const llvm::DataLayout& layout);

[[nodiscard]] ValueType describe_type(llvm::Type* scalar_or_vector, const llvm::DataLayout& layout);
[[nodiscard]] std::string type_name(const llvm::Type& type);

}  // namespace wavemma
