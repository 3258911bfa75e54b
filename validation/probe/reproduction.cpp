#include "wavemma/validation/probe/reproduction.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

#include "wavemma/io/operands/requested.h"
#include "wavemma/isa/catalog/catalog.h"
#include "wavemma/sim/gemm/index_list.h"
#include "wavemma/support/error.h"
#include "wavemma/validation/probe/k_orders.h"
#include "wavemma/validation/probe/trials.h"

namespace wavemma::probing {
namespace {

/// Throws Error if the instruction cannot read them.
Operation reading(const Operation& operation, const GemmOperands& like) {
  const Instruction& i = *operation.instruction;
  if (i.sparse) throw Error(fmt::format("a probe takes a dense GEMM, and {} is sparse", i.mnemonic));
  if (*operation.a == kXf32 && *like.a.format == kF32 && *like.b.format == kF32) return operation;
  return with_formats(operation, {like.a.format, like.b.format, i.scaled() ? like.scale_a.format : nullptr,
                                  i.scaled() ? like.scale_b.format : nullptr});
}

/// An instruction with an order of k.
struct KLoop {
  const Datapath* datapath;
  std::string k_order;
  bool swapped = false;
};

/// Those that the measured steps do not rule out come first. An order that has a name goes before a list.
std::vector<KLoop> k_loops(std::span<const Datapath> datapaths, const std::optional<SumParts>& parts) {
  std::vector<KLoop> loops;
  std::vector<KLoop> listed;
  std::vector<KLoop> others;
  for (const Datapath& datapath : datapaths) {
    const Operation& op = datapath.operation;
    const bool shows_steps = parts && !op.instruction->c->is_integer() && !op.instruction->is_virtual();
    std::set<std::vector<std::vector<Index>>> seen;
    for (const std::string& name : std::vector<std::string>{default_k_order(op), "isa", "8", "16", "4", "32", "2", "64",
                                                            "1", "128", "rocwmma", "rocwmma-2024"}) {
      try {
        const std::vector<std::vector<Index>> orders = k_permutations(op, name);
        if (!seen.insert(orders).second) continue;
        const bool fits = !shows_steps || gives_steps(orders.front(), parts->chains.front());
        (fits ? loops : others).push_back({&datapath, name});
        if (orders.size() > 1 && *op.a == *op.b) others.push_back({&datapath, name, true});
      } catch (const Error&) {
        continue;  // Not every instruction can follow every order.
      }
    }
    if (parts)
      listed.push_back({&datapath, index_list_text(permutation_for(parts->chains.front(), op.instruction->k))});
  }
  loops.insert(loops.end(), listed.begin(), listed.end());
  loops.insert(loops.end(), others.begin(), others.end());
  return loops;
}

/// The first two parts commute.
std::string reduction_text(const SumParts& parts) {
  if (!parts.reduction) return "tree";
  std::vector<Index> order = *parts.reduction;
  std::ranges::sort(std::span(order).first(2), std::greater());
  if (std::ranges::is_sorted(order, std::greater()) && order.size() > 2) return "descending";
  std::swap(order[0], order[1]);
  return std::ranges::is_sorted(order) ? "ascending" : fmt::format("{}", fmt::join(order, ","));
}

/// The ways to cut K that would give the measured chains. With scales, a chain may end at a promotion instead.
std::vector<Schedule> cuts_of_k(const Subject& subject, const std::optional<SumParts>& parts) {
  constexpr int kMostUnseenParts = 16;
  std::vector<Schedule> cuts{{}, {.collapse = Collapse::kHoisted}};
  const int chains = parts ? static_cast<int>(parts->chains.size()) : 0;
  Index run = 0;  // The k in a row that the first chain takes.
  if (chains > 1) {
    const std::vector<Index> ks = ks_of(parts->chains.front());
    while (run < std::ssize(ks) && ks[run] == run) ++run;
    for (const Index tile : {Index{0}, run})
      cuts.push_back({.split_k = chains, .split_tile = tile, .reduction = reduction_text(*parts)});
  }
  const std::size_t measured = cuts.size();
  // Parts that are made of promoted chains, or that could not be measured.
  for (int count = 2; (!parts || subject.has_scales()) && count <= kMostUnseenParts; ++count) {
    if (parts && count >= chains) break;
    for (const Index tile : std::set<Index>{0, run}) cuts.push_back({.split_k = count, .split_tile = tile});
  }
  for (std::size_t i = 0, count = cuts.size(); subject.has_scales() && i < count; ++i) {
    const bool is_split = i < measured && cuts[i].split_k > 1;
    Schedule promoted = cuts[i];
    promoted.scaling.promote_k = is_split || run == 0 ? subject.k : run;
    if (chains != 1) cuts.push_back(promoted);
  }
  for (const Index block_k : {32, 64, 128, 256}) {
    if (!parts && subject.has_scales()) cuts.push_back({.scaling = {.promote_k = block_k}});
  }
  std::ranges::stable_partition(cuts, [](const Schedule& cut) { return cut.split_k == 1; });
  for (std::size_t i = 0, count = cuts.size(); i < count; ++i) {
    if (cuts[i].split_k == 1) continue;
    for (const Format* format : {&kBf16, &kF16}) {
      for (const auto member : {&Schedule::part_format, &Schedule::reduction_format}) {
        Schedule narrowed = cuts[i];
        narrowed.*member = format;
        cuts.push_back(narrowed);
      }
    }
  }
  return cuts;
}

class ReproductionSearch {
 public:
  ReproductionSearch(Subject& subject, const GemmOptions& base, std::vector<std::string>& observations)
      : subject_(subject),
        base_(base),
        observations_(observations),
        unscaled_(run_trial(subject, TrialKind::kCancellingUnscaled, 0)),
        plain_(run_trial(subject, TrialKind::kPlain, 1)) {}

  /// Whether the search is over.
  bool tries(const KLoop& loop, std::span<const Schedule> cuts) {
    const Datapath& datapath = *loop.datapath;
    const Format& format = subject_.of_zeros.format();
    const bool converts = format != result_format(datapath, {}, view_of(plain_.inputs));
    subject_.report_progress();
    for (const Schedule& cut : cuts) {
      GemmOptions options{
          .schedule = cut, .epilogue = {.format = converts ? &format : nullptr}, .threads = base_.threads};
      options.schedule.k_order = loop.k_order;
      options.schedule.swap_operands = loop.swapped;
      if (!datapath.operation.instruction->scaled()) options.schedule.scaling.block = base_.schedule.scaling.block;
      if (tries_rules({datapath, options})) return true;
      options.epilogue.rounding.rounding = Rounding::kTowardZero;
      if (converts && tries_rules({datapath, options})) return true;
    }
    return false;
  }

  [[nodiscard]] std::optional<Reproduction> finish() {
    if (!found_ && partial_) {
      const auto& [candidate, share] = *partial_;
      std::string options;
      for (const Setting& setting : settings_for(candidate.options))
        options += ", " + mention(setting.name, setting.value);
      observations_.push_back(fmt::format(
          "{}{} gives the bits in D's first rows and columns, but only in {:.4g}% of all outputs. The order may differ "
          "from tile to tile, as with stream-K or a staggered K loop.",
          candidate.datapath.operation.instruction->mnemonic, options, 100 * share));
    }
    return found_;
  }

 private:
  /// The share of the outputs that it gives, among the first `side` rows and columns. 0 if gemm refuses it.
  [[nodiscard]] double share_of(const Reproduction& candidate, const Trial& trial, Index side = kWholeSide) const try {
    GemmOptions options = candidate.options;
    options.rows = indices_below(std::min(side, subject_.m));
    options.cols = indices_below(std::min(side, subject_.n));
    const Matrix d = gemm(candidate.datapath, operands_for(candidate.datapath.operation, trial.inputs), options).d;
    return static_cast<double>(count_equal(d, trial.d)) / static_cast<double>(d.rows() * d.cols());
  } catch (const Error&) {
    return 0;
  }

  /// With each way to apply its float scales that can give other bits.
  [[nodiscard]] std::vector<Reproduction> with_rules(Reproduction candidate) const {
    if (candidate.datapath.operation.instruction->scaled() || !subject_.has_scales()) return {candidate};
    Scaling& scaling = candidate.options.schedule.scaling;
    const Index block = std::min({subject_.blocks.a.block_cols, subject_.blocks.b.block_cols,
                                  scaling.promote_k != 0 ? scaling.promote_k : kWholeSide});
    const bool has_both = subject_.like(kScaleOfA).present() && subject_.like(kScaleOfB).present();
    std::vector<Reproduction> all;
    for (const bool fused : {true, false}) {
      for (const ScaleOrder order : {ScaleOrder::kAFirst, ScaleOrder::kProduct, ScaleOrder::kBFirst}) {
        scaling.rule = {order, fused};
        if ((fused || block < subject_.k) && (has_both || order == ScaleOrder::kAFirst)) all.push_back(candidate);
      }
    }
    return all;
  }

  bool tries_rules(const Reproduction& candidate) {
    constexpr Index kCorner = 8;
    constexpr int kMostPartialFits = 8;  // Each costs whole GEMMs, and many candidates have the same bits.
    if (share_of(candidate, unscaled_, kCorner) != 1) return false;
    std::vector<Reproduction> left = with_rules(candidate);
    std::erase_if(left, [&](const Reproduction& rule) { return share_of(rule, plain_, kCorner) != 1; });
    if (left.empty()) return false;
    const Reproduction first = left.front();
    filter(left, plain_);
    if (!left.empty() && share_of(candidate, unscaled_) == 1 && confirms(std::move(left))) return true;
    const double share = std::min(share_of(first, unscaled_), share_of(first, plain_));
    if (share < 1 && (!partial_ || share > partial_->second)) partial_ = {first, share};
    return ++partial_fits_ == kMostPartialFits;
  }

  /// Drops the rules that miss a bit of the trial.
  void filter(std::vector<Reproduction>& rules, const Trial& trial) const {
    std::erase_if(rules, [&](const Reproduction& rule) { return share_of(rule, trial) != 1; });
  }

  /// Whether one of the rules holds on fresh data.
  bool confirms(std::vector<Reproduction> rules) {
    // Another grouping within a step may show in as few as one output of some hundreds.
    constexpr Index kFreshOutputs = 1 << 14;
    constexpr Index kMostPairs = 64;
    const auto order_of = [](const Reproduction& rule) { return rule.options.schedule.scaling.rule.order; };
    filter(rules, run_trial(subject_, TrialKind::kCancelling, next_seed_++));
    for (std::size_t count = 0; rules.size() > 1 && std::exchange(count, rules.size()) != rules.size();) {
      if (order_of(rules[0]) == order_of(rules[1])) break;
      if (const auto trial =
              run_scale_trial(subject_, order_of(rules[0]), order_of(rules[1]), rules[0].options.epilogue.rounding))
        filter(rules, *trial);
    }
    const Index pairs = std::clamp<Index>(kFreshOutputs / (subject_.m * subject_.n), 1, kMostPairs);
    for (Index trial = 0; trial < 2 * pairs && !rules.empty(); ++trial)
      filter(rules, run_trial(subject_, trial % 2 == 0 ? TrialKind::kCancelling : TrialKind::kPlain, next_seed_++));
    if (rules.empty()) return false;
    if (rules.size() > 1) {
      observations_.push_back(fmt::format(
          "{} ways to apply the scales gave every bit, so {} and {} are not settled. They differ too rarely in {} "
          "outputs "
          "of this size.",
          rules.size(), mention("scale_order"), mention("unfused_scales"), subject_.of_zeros.format().name));
    }
    found_ = rules.front();
    return true;
  }

  Subject& subject_;
  const GemmOptions& base_;
  std::vector<std::string>& observations_;
  Trial unscaled_;
  Trial plain_;
  Index next_seed_ = 2;
  int partial_fits_ = 0;
  std::optional<std::pair<Reproduction, double>> partial_;  ///< The best that fits only a corner, and its share.
  std::optional<Reproduction> found_;
};

}  // namespace

std::vector<Datapath> possible_datapaths(const BlackBox& kernel, const GemmRequest& request) {
  const GemmRequest named{.target = request.target,
                          .instruction = request.instruction,
                          .wave = request.wave,
                          .modifiers = request.modifiers,
                          .mode = request.mode};
  if (request.instruction) return {requested_datapath(request, reading(requested_operation(named), kernel.like))};
  if (!request.target) throw Error(fmt::format("name an instruction, or a target with {}", mention("target")));
  if (request.modifiers) throw Error(fmt::format("{} needs {}", mention("modifiers"), mention("instruction_argument")));
  const Target& target = find_target(*request.target);
  const int wave = requested_wave(request).value_or(target.default_wave);
  const Mode mode = parse_mode(request.mode.value_or(""));
  const bool has_scales = kernel.like.scale_a.present() || kernel.like.scale_b.present();
  std::vector<Operation> operations;
  for (const Instruction& i : instructions_of(target)) {
    try {
      if (i.wave == wave && (has_scales || !i.scaled()))
        operations.push_back(reading(make_operation(i, {}, mode), kernel.like));
    } catch (const Error&) {
      continue;  // It is for other operands.
    }
  }
  const std::string likely = kernel.likely_instruction ? kernel.likely_instruction() : "";
  std::ranges::stable_sort(operations, {}, [&](const Operation& op) {
    const Instruction& i = *op.instruction;
    return std::tuple(i.mnemonic != likely, i.is_virtual(), i.blocks, i.d->width() < 32, *op.a == kXf32, !i.scaled(),
                      i.m != 16, -i.k);
  });
  std::vector<Datapath> datapaths;
  datapaths.reserve(operations.size());
  for (const Operation& operation : operations) datapaths.push_back(requested_datapath(request, operation));
  return datapaths;
}

bool is_repeatable(Subject& subject) {
  const Trial trial = run_trial(subject, TrialKind::kCancelling, 0);
  return subject.run(trial.inputs) == trial.d;
}

std::optional<Reproduction> find_reproduction(Subject& subject, std::span<const Datapath> datapaths,
                                              const std::optional<SumParts>& parts, const GemmOptions& base,
                                              std::vector<std::string>& observations) {
  ReproductionSearch search(subject, base, observations);
  const std::vector<Schedule> cuts = cuts_of_k(subject, parts);
  const bool is_over =
      std::ranges::any_of(k_loops(datapaths, parts), [&](const KLoop& loop) { return search.tries(loop, cuts); });
  if (is_over || !parts) return search.finish();
  const StepChain& chain = parts->chains.front();
  const auto fitting = std::ranges::find(datapaths, std::ssize(chain.front()), &Datapath::step_length);
  if (fitting != datapaths.end() && !fitting->operation.instruction->is_virtual()) {
    if (const auto order = regrouped(subject, *fitting, chain))
      search.tries({&*fitting, index_list_text(*order)}, cuts);
  }
  return search.finish();
}

}  // namespace wavemma::probing
