// The things that HIP's handles stand for.
#pragma once

#include <hip/hip_runtime_api.h>

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "wavemma/sim/launch/launch.h"

namespace wavemma::hip {

/// Thrown to end a call with this code.
struct Refusal {
  hipError_t code;
};

inline void require(bool condition, hipError_t otherwise = hipErrorInvalidValue) {
  if (!condition) throw Refusal{otherwise};
}

/// What a pointer parameter points to. Refuses null.
template <class T>
T& at(T* pointer) {
  if (pointer == nullptr) throw Refusal{hipErrorInvalidValue};
  return *pointer;
}

/// Owns objects, and refuses a handle that is not one of theirs. Handles are serial numbers, so a stale one stays so.
template <class Handle, class Object, hipError_t kOtherwise = hipErrorInvalidHandle>
class Handles {
 public:
  Handle add(Object object) {
    const auto handle = reinterpret_cast<Handle>(++last_);  // NOLINT(performance-no-int-to-ptr)
    objects_.emplace(handle, std::move(object));
    return handle;
  }
  [[nodiscard]] bool has(Handle handle) const { return objects_.contains(handle); }
  Object& operator[](Handle handle) {
    require(has(handle), kOtherwise);
    return objects_.at(handle);
  }
  void remove(Handle handle) { require(objects_.erase(handle) != 0, kOtherwise); }

 private:
  std::map<Handle, Object> objects_;
  std::uintptr_t last_ = 0x100;  ///< HIP keeps the lowest for its default streams.
};

struct Runtime;

/// A copy, a launch or the like, whose arguments have been checked.
using Work = std::function<void(Runtime&)>;

struct Allocation {
  std::span<std::byte> bytes;
  hipMemoryType type = hipMemoryTypeDevice;
  unsigned flags = 0;
  int device = 0;
  std::int64_t number = 0;
  hipMemPool_t pool = nullptr;
  bool is_registered = false;  ///< The program's own memory.
  bool is_variable = false;    ///< A `__managed__` one, which is never freed.
};

struct Pool {
  std::map<hipMemPoolAttr, std::uint64_t> attributes;
};

struct Node {
  Work work;  ///< May be empty.
  std::vector<std::size_t> after;
  hipGraphNode_t handle = nullptr;
};

struct Graph {
  std::vector<Node> nodes;
};

/// The streams that take part share one. It keeps their work in the order of the calls, which suits every dependency.
struct Capture {
  Graph graph;
  hipStream_t origin = nullptr;
  std::int64_t id = 0;
  hipStreamCaptureStatus status = hipStreamCaptureStatusActive;
};

struct Stream {
  unsigned flags = 0;
  int priority = 0;
  int device = 0;
  std::shared_ptr<Capture> last_capture;

  /// The one that is under way, or null.
  [[nodiscard]] Capture* capture() const {
    return last_capture && last_capture->status != hipStreamCaptureStatusNone ? last_capture.get() : nullptr;
  }
};

struct Event {
  unsigned flags = 0;
  std::optional<std::chrono::steady_clock::time_point> time;
  std::shared_ptr<Capture> capture;  ///< In which it was last recorded.
};

struct Function {
  Kernel kernel;
  std::set<std::pair<FindingKind, std::uint64_t>> reported;  ///< With the instruction's address.
};

struct Module {
  KernelModule code;
  std::map<std::string, hipFunction_t> functions;  ///< Those decoded so far.
};

/// The device code of one source file.
struct FatBinary {
  const void* bundle = nullptr;
  std::map<int, hipModule_t> modules;    ///< By device; loaded on first use.
  std::map<std::string, void*> managed;  ///< The memory of each `__managed__` variable.
};

/// A kernel or a variable that the host knows by an address.
struct HostSymbol {
  FatBinary* binary = nullptr;
  std::string name;
};

struct DeviceState {
  unsigned flags = 0;
  std::map<hipLimit_t, std::size_t> limits{
      {hipLimitStackSize, 1 << 10}, {hipLimitPrintfFifoSize, 1 << 20}, {hipLimitMallocHeapSize, 8 << 20}};
  std::set<int> peers;
  hipMemPool_t default_pool = nullptr;
  hipMemPool_t pool = nullptr;
  std::size_t used_bytes = 0;
};

}  // namespace wavemma::hip
