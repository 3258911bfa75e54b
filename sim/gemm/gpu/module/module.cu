// The GPU module, for CUDA and for HIP. It launches the kernels, and checks the status of every call.

#ifdef __HIP__
#include <hip/hip_runtime.h>
#define GPU(name) hip##name
#else
#include <cuda_runtime.h>
#define GPU(name) cuda##name
#endif

#include <algorithm>
#include <map>
#include <mutex>
#include <string>

// The scalar definition, as device code.
#include "wavemma/isa/formats/encode.cpp"
#include "wavemma/sim/arithmetic/cdna_steps.cpp"
#include "wavemma/sim/arithmetic/exact_steps.cpp"
#include "wavemma/sim/arithmetic/exact_sum.cpp"
#include "wavemma/sim/arithmetic/rdna_steps.cpp"
#include "wavemma/sim/arithmetic/special_values.cpp"

// The kernels.
#include "wavemma/sim/gemm/gpu/module/cdna_bodies.h"
#include "wavemma/sim/gemm/gpu/module/definition.h"
#include "wavemma/sim/gemm/gpu/module/elements.h"
#include "wavemma/sim/gemm/gpu/module/exact_bodies.h"
#include "wavemma/sim/gemm/gpu/module/native_bodies.h"
#include "wavemma/sim/gemm/gpu/module/pack.h"
#include "wavemma/sim/gemm/gpu/module/rdna_bodies.h"
#include "wavemma/sim/gemm/gpu/queue.h"
#include "wavemma/support/error.h"

namespace wavemma::gpu {
namespace {

#ifdef __HIP__
const std::string kPlatform = "HIP";
constexpr auto kMultiprocessors = hipDeviceAttributeMultiprocessorCount;
constexpr auto kSharedBytes = hipDeviceAttributeMaxSharedMemoryPerBlock;
using PointerAttributes = hipPointerAttribute_t;
#else
const std::string kPlatform = "CUDA";
constexpr auto kMultiprocessors = cudaDevAttrMultiProcessorCount;
constexpr auto kSharedBytes = cudaDevAttrMaxSharedMemoryPerBlockOptin;
using PointerAttributes = cudaPointerAttributes;
#endif

template <class Failure = Error>
void check(GPU(Error_t) status, const char* action) {
  if (status == GPU(Success)) return;
  (void)GPU(GetLastError)();  // So that the next launch does not report it again.
  throw Failure(kPlatform + " cannot " + action + ": " + GPU(GetErrorString)(status));
}

/// What all queues of one GPU share. It lasts as long as the process.
struct Card {
  int number = 0;
  int multiprocessors = 0;
  int shared_bytes = 0;
  GPU(MemPool_t) pool = nullptr;  ///< Our own, so that the settings of the application's stay as they are.
};

Card open_card(int number, std::uint64_t kept_bytes) {
  Card card{.number = number};
  check(GPU(DeviceGetAttribute)(&card.multiprocessors, kMultiprocessors, number), "describe the GPU");
  check(GPU(DeviceGetAttribute)(&card.shared_bytes, kSharedBytes, number), "describe the GPU");
  GPU(FuncAttributes) attributes{};
  check<MissingPart>(GPU(FuncGetAttributes)(&attributes, reinterpret_cast<const void*>(screen)),
                     "load wavemma's kernels on this GPU");
  GPU(MemPoolProps) properties{};
  properties.allocType = GPU(MemAllocationTypePinned);
  properties.location.type = GPU(MemLocationTypeDevice);
  properties.location.id = number;
  check<MissingPart>(GPU(MemPoolCreate)(&card.pool, &properties), "make a memory pool");
  check(GPU(MemPoolSetAttribute)(card.pool, GPU(MemPoolAttrReleaseThreshold), &kept_bytes), "make a memory pool");
  return card;
}

const Card& current_card(std::size_t kept_bytes) {
  static std::mutex mutex;
  static std::map<int, Card> cards;
  int number = 0;
  check<MissingPart>(GPU(GetDevice)(&number), "find a GPU");
  const std::scoped_lock lock(mutex);
  const auto known = cards.find(number);
  return known != cards.end() ? known->second : cards[number] = open_card(number, kept_bytes);
}

std::int64_t divide_up(std::int64_t count, std::int64_t size) { return (count + size - 1) / size; }

class StreamQueue final : public Queue {
 public:
  StreamQueue(const Card& card, void* stream) : card_(card), stream_(static_cast<GPU(Stream_t)>(stream)) {
    // A graph would replay the uploads from memory that the host has freed.
    GPU(StreamCaptureStatus) capture = GPU(StreamCaptureStatusNone);
    if (stream != nullptr) check(GPU(StreamIsCapturing)(stream_, &capture), "use the stream");
    if (capture != GPU(StreamCaptureStatusNone)) throw Error("a GEMM cannot be captured in a " + kPlatform + " graph");
  }

  [[nodiscard]] bool holds(const void* address) const override {
    PointerAttributes attributes{};
    check(GPU(PointerGetAttributes)(&attributes, address), "tell where a matrix is");
    if (attributes.type != GPU(MemoryTypeDevice)) return attributes.type == GPU(MemoryTypeManaged);
    if (attributes.device == card_.number) return true;
    throw Error("a matrix is on GPU " + std::to_string(attributes.device) + ", but the current GPU is " +
                std::to_string(card_.number));
  }

  [[nodiscard]] std::size_t available_bytes() const override {
    std::size_t free = 0;
    std::size_t total = 0;
    std::uint64_t reserved = 0;
    std::uint64_t used = 0;
    check(GPU(MemGetInfo)(&free, &total), "measure the GPU's memory");
    check(GPU(MemPoolGetAttribute)(card_.pool, GPU(MemPoolAttrReservedMemCurrent), &reserved), "measure its pool");
    check(GPU(MemPoolGetAttribute)(card_.pool, GPU(MemPoolAttrUsedMemCurrent), &used), "measure its pool");
    return free + reserved - used;
  }

  [[nodiscard]] void* allocate(std::size_t bytes) override {
    void* memory = nullptr;
    check(GPU(MallocFromPoolAsync)(&memory, bytes, card_.pool, stream_), "allocate memory on the GPU");
    return memory;
  }

  /// This fails only after an error that stops the GPU, which every later call reports too.
  void release(void* memory) noexcept override { (void)GPU(FreeAsync)(memory, stream_); }

  void clear(void* memory, std::size_t bytes) override {
    check(GPU(MemsetAsync)(memory, 0, bytes, stream_), "clear memory on the GPU");
  }

  void upload(void* to, const void* from, std::size_t bytes) override {
    check(GPU(MemcpyAsync)(to, from, bytes, GPU(MemcpyHostToDevice), stream_), "copy to the GPU");
    // Only pageable memory has been read when that returns.
    PointerAttributes attributes{};
    check(GPU(PointerGetAttributes)(&attributes, from), "tell where a matrix is");
    if (attributes.type != GPU(MemoryTypeUnregistered)) check(GPU(StreamSynchronize)(stream_), "copy to the GPU");
  }

  void download(void* to, std::size_t pitch, const void* from, std::size_t bytes, std::size_t rows) override {
    check(pitch == bytes || rows == 1
              ? GPU(MemcpyAsync)(to, from, bytes * rows, GPU(MemcpyDeviceToHost), stream_)
              : GPU(Memcpy2DAsync)(to, pitch, from, bytes, bytes, rows, GPU(MemcpyDeviceToHost), stream_),
          "copy from the GPU");
    check(GPU(StreamSynchronize)(stream_), "finish the GEMM");
  }

  void wait_for_all() override { check(GPU(DeviceSynchronize)(), "finish its work"); }

  void run(const RunJob& job) override {
    // clang-format off
    switch (job.form.body) {
      case BodyKind::kNone: return launch_definition(job, {});
      case BodyKind::kAligned: return run_aligned(job);
      case BodyKind::kAlignedTwoGroups: return run_body<AlignedGroupsBody<true>>(job);
      case BodyKind::kAlignedGroups: return run_body<AlignedGroupsBody<false>>(job);
      case BodyKind::kLossless: return run_body<LosslessBody>(job);
      case BodyKind::kFlooredPairs: return run_body<FlooredBody<true>>(job);
      case BodyKind::kFlooredGroups: return run_body<FlooredBody<false>>(job);
      case BodyKind::kOnesComplement: return run_body<OnesComplementBody>(job);
      case BodyKind::kExact: return run_body<ExactBody>(job);
      case BodyKind::kExactPairs: return run_body<ExactPairsBody>(job);
      case BodyKind::kExactFours: return run_body<ExactFoursBody>(job);
      case BodyKind::kTree: return job.form.step_slots == 2 ? run_body<TreeBody<2>>(job) : run_body<TreeBody<4>>(job);
      case BodyKind::kFma32: return run_body<FmaBody<float>>(job);
      case BodyKind::kFma64: return run_body<FmaBody<double>>(job);
      case BodyKind::kInteger: return run_body<IntegerBody>(job);
    }
    // clang-format on
  }

  void apply(const ElementJob& job) override { launch(map_elements, divide_up(job.outputs.count(), 256), 256, 0, job); }

 private:
  template <class... Arguments>
  void launch(void (*kernel)(Arguments...), std::int64_t workgroups, int threads, int shared_bytes,
              const Arguments&... arguments) {
    const auto* const function = reinterpret_cast<const void*>(kernel);
    if (shared_bytes > 48 << 10) {
      check(GPU(FuncSetAttribute)(function, GPU(FuncAttributeMaxDynamicSharedMemorySize), card_.shared_bytes),
            "give a kernel its shared memory");
    }
    std::array pointers{const_cast<void*>(static_cast<const void*>(&arguments))...};
    check(GPU(LaunchKernel)(function, dim3(workgroups), dim3(threads), pointers.data(), shared_bytes, stream_),
          "launch a kernel");
  }

  void run_aligned(const RunJob& job) {
    switch (job.form.step_slots) {
      case 4:
        return run_body<AlignedBody<4>>(job);
      case 8:
        return run_body<AlignedBody<8>>(job);
      default:
        return run_body<AlignedBody<0>>(job);
    }
  }

  template <class Body>
  void run_body(const RunJob& job) {
    using Quad = typename Body::Quad;
    const Outputs& outputs = job.outputs;
    const int depth = std::min(job.slots(), job.form.slab_slots);
    Packed packed{.depth = depth,
                  .slabs = static_cast<int>(divide_up(job.slots(), depth)),
                  .pitch = depth / Quad::kSlots * static_cast<int>(sizeof(Quad)) + 16,
                  .row_quads = (outputs.row_count + 3) / 4,
                  .col_quads = (outputs.col_count + 3) / 4};
    const Index slabs = Index{outputs.product_count} * packed.slabs;
    const Index lines = Index{outputs.product_count} * (outputs.row_count + outputs.col_count);
    const auto factors = allocate_buffer<std::byte>(*this, slabs * packed.slab_bytes());
    const auto declined = allocate_buffer<std::uint32_t>(*this, outputs.count());
    // The count of declined outputs is cleared with the ranges, as one more of them.
    const auto ranges = allocate_buffer<LineRange>(*this, lines + 1);
    clear(ranges.get(), (lines + 1) * sizeof(LineRange));
    packed.data = factors.get();
    const Screening screening{ranges.get(), reinterpret_cast<std::uint32_t*>(ranges.get() + lines), declined.get()};

    launch(pack<Quad>, divide_up(slabs * 4 * (packed.row_quads + packed.col_quads), 128), 128, 0, job, packed,
           screening);
    launch_tiles<Body>(job, packed);
    launch(screen, divide_up(outputs.count(), 256), 256, 0, job, screening);
    launch_definition(job, screening);
  }

  /// Takes the largest tile that the outputs fill and shared memory holds, and a smaller one if that leaves
  /// multiprocessors idle. A small tile's spare threads help to copy its slabs.
  template <class Body>
  void launch_tiles(const RunJob& job, const Packed& packed) {
    const auto side = [](unsigned quads) { return static_cast<int>(std::bit_ceil(std::clamp(quads, 2U, 32U))); };
    TileShape shape{.row_quads = side(packed.row_quads), .col_quads = side(packed.col_quads)};
    const auto workgroups = [&] {
      shape.down = static_cast<int>(divide_up(packed.row_quads, shape.row_quads));
      shape.across = static_cast<int>(divide_up(packed.col_quads, shape.col_quads));
      return std::int64_t{job.outputs.product_count} * shape.down * shape.across;
    };
    const auto computing = [&] { return shape.row_quads * shape.col_quads; };
    const auto slab_bytes = [&] { return (shape.row_quads + shape.col_quads) * packed.pitch; };
    while (computing() > Body::kThreads || slab_bytes() > card_.shared_bytes ||
           (computing() > 32 && workgroups() < 2 * card_.multiprocessors)) {
      (shape.row_quads > shape.col_quads ? shape.row_quads : shape.col_quads) /= 2;
    }
    // A second workgroup on the multiprocessor is worth more than a second slab.
    shape.prefetches = packed.slabs > 1 && 4 * slab_bytes() <= card_.shared_bytes;
    const std::int64_t count = workgroups();
    const int threads = std::max(computing(), count < 4 * card_.multiprocessors ? 128 : 32);
    launch(multiply<Body>, count, threads, (shape.prefetches ? 2 : 1) * slab_bytes(), job, packed, shape);
  }

  void launch_definition(const RunJob& job, const Screening& screening) {
    const unsigned bytes = numbers_per_thread(job) * sizeof(Number);
    const unsigned threads = std::min(128U, std::bit_floor((40U << 10) / bytes));
    launch(define, std::min<std::int64_t>(divide_up(job.outputs.count(), threads), 8 * card_.multiprocessors), threads,
           threads * bytes, job, screening);
  }

  const Card& card_;
  GPU(Stream_t) stream_;
};

}  // namespace
}  // namespace wavemma::gpu

extern "C" __attribute__((visibility("default"))) wavemma::gpu::Queue* wavemma_open_queue_1(void* stream,
                                                                                            std::size_t kept_bytes) {
  return new wavemma::gpu::StreamQueue(wavemma::gpu::current_card(kept_bytes), stream);
}
