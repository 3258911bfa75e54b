#include "wavemma/sim/launch/machine/dispatch.h"

#include <algorithm>
#include <list>

#include "wavemma/sim/launch/program/statement.h"
#include "wavemma/sim/vector/float_environment.h"
#include "wavemma/support/error.h"
#include "wavemma/support/parallel.h"
#include "wavemma/support/progress.h"

namespace wavemma::engine {
namespace {

constexpr std::chrono::milliseconds kProgressInterval{20};
/// More than any GPU holds at once.
constexpr std::size_t kMostWaitingClusters = 4096;

}  // namespace

Worker::Worker(Dispatch& shared, bool on_calling_thread)
    : dispatch(shared),
      program(shared.program),
      options(shared.options),
      attempt(shared.attempt),
      is_caller(on_calling_thread),
      global(shared.memory),
      matrix_unit(program),
      runs(program.ops.size()) {}

Dispatch::Dispatch(const Program& kernel, Launch& inputs, const AddressSpace& space, const LaunchOptions& chosen,
                   const Attempt& kind)
    : program(kernel),
      launch(inputs),
      options(chosen),
      attempt(kind),
      memory(space, kind),
      cluster_size(inputs.cluster.value_or(Dim3{})),
      clusters{options.grid.x / cluster_size.x, options.grid.y / cluster_size.y, options.grid.z / cluster_size.z},
      has_rivals(options.grid.volume() > 1) {}

std::optional<std::int64_t> Dispatch::take() {
  const std::scoped_lock lock(mutex_);
  if (next_ == clusters.volume()) return std::nullopt;
  running_.insert(next_);
  return next_++;
}

void Dispatch::finish(std::int64_t cluster) {
  const std::scoped_lock lock(mutex_);
  running_.erase(cluster);
  ++done_;
  finished_.notify_all();
}

void Dispatch::check_in(const Worker& worker, std::chrono::steady_clock::time_point now) {
  if (stopped_) throw Stopped{};
  if (!worker.is_caller || !options.progress || now - last_progress_ < kProgressInterval) return;
  last_progress_ = now;
  if (!options.progress(static_cast<double>(done_) / static_cast<double>(clusters.volume()))) throw Cancelled();
}

void Dispatch::wait_for_all_before(std::int64_t cluster, const Worker& worker) {
  const auto is_over = [&] { return stopped_ || running_.empty() || *running_.begin() >= cluster; };
  for (bool over = false; !over; check_in(worker, std::chrono::steady_clock::now())) {
    std::unique_lock lock(mutex_);
    over = finished_.wait_for(lock, kProgressInterval, is_over);
  }
}

void Dispatch::run_in_parallel(Worker& worker) {
  Cluster cluster(worker);
  while (const std::optional<std::int64_t> index = take()) {
    cluster.start(*index);
    check_in(worker, cluster.started);
    if (!cluster.run()) throw Restart{.careful = true};
    worker.global.commit();
    finish(*index);
  }
  if (worker.is_caller) wait_for_all_before(clusters.volume(), worker);  // It goes on reporting progress.
}

/// The waiting clusters have another turn whenever one ends, and when no more can start.
void Dispatch::run_in_order(Worker& worker) {
  std::list<Cluster> waiting;
  std::list<Cluster> idle;
  const auto resume = [&](std::list<Cluster>::iterator cluster) {
    if (!cluster->run()) return false;
    idle.splice(idle.end(), waiting, cluster);
    ++done_;
    for (Cluster& other : waiting) other.started = std::chrono::steady_clock::now();
    return true;
  };
  while (done_ < clusters.volume()) {
    check_in(worker, std::chrono::steady_clock::now());
    if (next_ < clusters.volume() && waiting.size() < kMostWaitingClusters) {
      if (idle.empty()) idle.emplace_back(worker);
      waiting.splice(waiting.end(), idle, idle.begin());
      waiting.back().start(next_++);
      if (!resume(std::prev(waiting.end()))) continue;
    }
    for (auto cluster = waiting.begin(); cluster != waiting.end();) resume(cluster++);
  }
}

void Dispatch::work(Worker& worker, Attempt& next) {
  const auto stop = [&](const auto& note_why) {
    const std::scoped_lock lock(mutex_);
    note_why();
    stopped_ = true;
    finished_.notify_all();
  };
  const auto restart = [&](const Restart& request) {
    next.heed(request);
    restarts_ = true;
  };
  // Which failure is the first, and what comes before it, must not depend on the threads.
  const bool is_in_order = attempt.careful || !has_rivals;
  try {
    const DefaultFloatEnvironment environment;
    attempt.careful ? run_in_order(worker) : run_in_parallel(worker);
  } catch (const Stopped&) {
    return;
  } catch (const Restart& request) {
    stop([&] { restart(request); });
  } catch (const Failure& failure) {
    stop([&] {
      is_in_order || failure.kind == FindingKind::kTimeLimit ? void(failed_ = true) : restart({.careful = true});
    });
  } catch (const Error&) {
    stop([&] { is_in_order ? void(error_ = std::current_exception()) : restart({.careful = true}); });
  } catch (...) {
    stop([&] { error_ = std::current_exception(); });
  }
}

std::optional<LaunchReport> Dispatch::run(Attempt& next) {
  if (launch.hostcall) launch.hostcall->reset(launch.hostcall_address);
  const int threads =
      attempt.careful ? 1 : static_cast<int>(std::min<std::int64_t>(thread_count(options.threads), clusters.volume()));
  std::deque<Worker> workers;
  for (int i = 0; i < threads; ++i) workers.emplace_back(*this, i == 0);
  parallel_for(threads, threads, [&](std::int64_t /*task*/, int worker) { work(workers[worker], next); });
  if (!error_ && !restarts_) return make_report(workers);
  memory.undo();
  if (error_) std::rethrow_exception(error_);
  return std::nullopt;
}

LaunchReport Dispatch::make_report(std::deque<Worker>& workers) {
  LaunchReport report{.completed = !failed_};
  FindingLog log;
  std::set<std::string> approximate;
  for (Worker& worker : workers) {
    log.merge(worker.findings);
    for (std::size_t i = 0; i < program.ops.size(); ++i) {
      const Op& op = program.ops[i];
      if (worker.runs[i] == 0 || op.text.empty()) continue;
      report.instructions[static_cast<std::size_t>(op.category)] += worker.runs[i];
      if (op.is_approximate) approximate.emplace(Statement(op.text).mnemonic);
    }
    worker.matrix_unit.add_to(report, worker.runs);
    for (const auto space : {&Traffic::global, &Traffic::lds, &Traffic::scratch}) {
      (report.bytes.*space).read += (worker.traffic.*space).read;
      (report.bytes.*space).written += (worker.traffic.*space).written;
    }
    report.trace += worker.trace;
  }
  std::erase_if(report.matrix_instructions, [](const MatrixInstructionCount& entry) { return entry.count == 0; });
  report.approximate.assign(approximate.begin(), approximate.end());
  report.findings = log.findings(program);
  for (const std::uint64_t output : launch.outputs) {
    if (std::optional<Finding> finding = memory.check_written(output); finding && !failed_)
      report.findings.push_back(std::move(*finding));
  }
  if (launch.hostcall) {
    report.printed = std::move(launch.hostcall->printed);
    report.printed_errors = std::move(launch.hostcall->printed_errors);
  }
  return report;
}

LaunchReport launch(const Program& program, std::uint64_t image, AddressSpace& space, const LaunchOptions& options,
                    std::span<const KernelArgument> arguments) {
  Launch inputs(program, image, space, options, arguments);
  for (Attempt next{.lds_granule = program.facts.narrowest_lds_write};;) {
    const Attempt attempt = next;
    if (std::optional<LaunchReport> report = Dispatch(program, inputs, space, options, attempt).run(next))
      return std::move(*report);
  }
}

}  // namespace wavemma::engine
