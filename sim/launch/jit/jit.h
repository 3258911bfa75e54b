// What the optional module offers the runtime. Nothing here is of LLVM or Boost, and the module calls nothing of the
// library's, so either side builds without the other.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "wavemma/sim/launch/call_site.h"

namespace wavemma {

/// What a kernel's attributes say.
struct KernelHeader {
  std::string name;
  std::string demangled;
  std::string processor;  ///< Empty if the IR does not say.
  std::optional<int> wave;
  std::optional<int> max_block;
  std::vector<int> required_block;  ///< Three sizes, or none.
  int code_object_version = 5;
  bool flushes_subnormals = false;
};

/// A scalar or a pointer within the kernel's arguments.
struct ParameterField {
  ValueType type;
  std::int64_t offset = 0;
  bool may_be_padding = false;  ///< It is in an array of bytes within a struct.
};

struct KernelParameter {
  std::string type_name;
  std::int64_t offset = 0;
  std::int64_t bytes = 0;
  std::vector<ParameterField> fields;
};

struct Variable {
  std::string name;
  std::uint64_t address = 0;
  std::int64_t bytes = 0;
  bool constant = false;
  std::vector<std::byte> initial;  ///< Of a global variable.
};

struct KernelLayout {
  std::vector<KernelParameter> parameters;
  std::int64_t kernarg_bytes = 0;
  std::int64_t static_lds_bytes = 0;  ///< Also where dynamic LDS starts.
  std::int64_t private_bytes = 0;
  std::vector<Variable> globals;  ///< In consecutive windows.
  std::vector<Variable> privates;
};

/// How compiled code reaches a call site.
enum class CallKind {
  kNothing,
  kLane,
  kLaneAfterStores,  ///< Like kLane, once the wave has caught up.
  kWave,
};

struct Binding {
  CallKind kind = CallKind::kNothing;
  int site = 0;  ///< What the code passes to the runtime.
};

/// Called for each site, in an order in which a wave's lanes reconverge if those at the earliest site always go first.
/// Throws Error for a site that is not supported.
///
/// Besides the kernel's own calls there are `load`, `store`, `load.atomic`, `store.atomic`, `atomicrmw` (with the
/// operation as its text), `cmpxchg`, `asm`, `unreachable`, `narrow` (from f64) and `converge`.
using Binder = std::function<Binding(CallSite)>;

using RuntimeCall = void (*)(void* lane, int site);
/// Runs one work-item. `values` is where its arguments and results pass, as each CallSite lays them out.
using KernelEntry = void (*)(void* lane, std::byte* values, const std::byte* kernarg, RuntimeCall call_alone,
                             RuntimeCall call_with_wave);

struct CompiledKernel {
  KernelLayout layout;
  int value_bytes = 0;           ///< The most that a site needs.
  std::int64_t stack_bytes = 0;  ///< A bound on what the code keeps on its stack.
  std::set<std::string> approximate;
  std::set<std::string> unsupported;  ///< If there is any, there is no code.
  KernelEntry entry = nullptr;
  std::shared_ptr<void> code;
};

class IrModule {
 public:
  virtual ~IrModule() = default;
  [[nodiscard]] virtual const std::vector<KernelHeader>& kernels() const = 0;
  [[nodiscard]] virtual CompiledKernel compile(const std::string& kernel, const Binder& bind) = 0;
};

/// Boost.Context's lowest layer, which lets a fiber be abandoned without unwinding through compiled code.
struct FiberSwitch {
  void* from;  ///< The context that was left.
  void* data;
};

struct Jit {
  /// Throws Error if the bytes are not valid IR for an AMD GPU.
  std::unique_ptr<IrModule> (*read)(std::string_view ir, std::string_view name);
  void* (*make_fiber)(void* stack_top, std::size_t stack_bytes, void (*body)(FiberSwitch));
  FiberSwitch (*switch_to)(void* context, void* data);
};

/// The module exports a `const Jit` of this name. The number changes with anything in this file.
inline constexpr const char* kJitSymbol = "wavemma_jit_1";

}  // namespace wavemma
