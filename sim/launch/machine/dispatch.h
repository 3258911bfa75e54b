// One launch of a kernel, on several threads.
#pragma once

#include <condition_variable>
#include <set>

#include "wavemma/sim/launch/machine/hostcall.h"
#include "wavemma/sim/launch/machine/workgroup.h"

namespace wavemma::engine {

/// What the runtime hands a kernel. While it lives, the address space has those parts, and the arguments' buffers.
class Launch {
 public:
  /// Throws Error if the sizes or the arguments do not fit the kernel.
  Launch(const Program& program, std::uint64_t image, AddressSpace& space, const LaunchOptions& options,
         std::span<const KernelArgument> arguments);

  std::uint64_t image_address;
  std::optional<Dim3> cluster;
  std::vector<Word> item_ids;  ///< Of each lane of a workgroup, packed.
  std::vector<std::byte> kernarg;
  std::uint64_t kernarg_address = 0;
  std::uint64_t packet_address = 0;
  std::uint64_t queue_address = 0;
  std::optional<Hostcall> hostcall;
  std::uint64_t hostcall_address = 0;
  std::vector<std::uint64_t> outputs;

 private:
  class Placements {
   public:
    explicit Placements(AddressSpace& space) : space_(space) {}
    Placements(const Placements&) = delete;
    Placements& operator=(const Placements&) = delete;
    ~Placements() {
      for (const std::uint64_t address : addresses_) space_.remove(address);
    }

    std::uint64_t add(Allocation allocation) {
      return addresses_.emplace_back(space_.add_apart(std::move(allocation)));
    }

   private:
    AddressSpace& space_;
    std::vector<std::uint64_t> addresses_;
  };

  [[nodiscard]] std::map<const KernelArgument*, std::uint64_t> place_buffers(const AddressSpace& space,
                                                                             std::span<const KernelArgument> arguments);
  void fill_packet(const Program& program, const LaunchOptions& options);
  [[nodiscard]] std::uint64_t hidden_argument(std::string_view kind, const LaunchOptions& options);

  std::array<std::byte, 64> packet_{};
  std::array<std::byte, 256> queue_{};
  alignas(8) std::array<std::byte, 48> grid_sync_{};
  Placements placements_;
};

/// What the threads of one attempt share. It hands out clusters in ascending order.
class Dispatch {
 public:
  Dispatch(const Program& kernel, Launch& inputs, const AddressSpace& space, const LaunchOptions& chosen,
           const Attempt& kind);

  /// Nothing if it has to start again, as `next` then says. After that or an exception, memory is as it was.
  [[nodiscard]] std::optional<LaunchReport> run(Attempt& next);

  /// A worker calls it often. It reports progress, and throws if the launch has been stopped.
  void check_in(const Worker& worker, std::chrono::steady_clock::time_point now);
  void wait_for_all_before(std::int64_t cluster, const Worker& worker);
  void answer_calls() { launch.hostcall->answer(); }

  const Program& program;
  Launch& launch;
  const LaunchOptions& options;
  const Attempt& attempt;
  GlobalMemory memory;
  Dim3 cluster_size;
  Dim3 clusters;
  bool has_rivals;  ///< There are several workgroups.

 private:
  struct Stopped {};

  void work(Worker& worker, Attempt& next);
  void run_in_parallel(Worker& worker);
  void run_in_order(Worker& worker);
  [[nodiscard]] std::optional<std::int64_t> take();
  void finish(std::int64_t cluster);
  [[nodiscard]] LaunchReport make_report(std::deque<Worker>& workers);

  std::mutex mutex_;
  std::condition_variable finished_;
  std::int64_t next_ = 0;
  std::set<std::int64_t> running_;
  std::atomic<std::int64_t> done_ = 0;
  std::atomic<bool> stopped_ = false;
  bool restarts_ = false;
  bool failed_ = false;
  std::exception_ptr error_;
  std::chrono::steady_clock::time_point last_progress_ = std::chrono::steady_clock::now();
};

/// `image` is the address at which `space` has the program's code object.
[[nodiscard]] LaunchReport launch(const Program& program, std::uint64_t image, AddressSpace& space,
                                  const LaunchOptions& options, std::span<const KernelArgument> arguments);

}  // namespace wavemma::engine
