#include "wavemma/validation/diagnose/summations.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "wavemma/isa/catalog.h"
#include "wavemma/isa/error.h"
#include "wavemma/sim/gemm/index_list.h"
#include "wavemma/validation/diagnose/mistakes.h"

namespace wavemma::diagnosis {
namespace {

constexpr const char* kUseOptions = "Make the reference with the same options, and compare with ==.";

/// One departure from the user's summation. A default one changes nothing.
struct Change {
  std::optional<Cause> cause;
  std::function<void(Summation&)> apply;
};
using Changes = std::vector<Change>;

/// Visits every combination of one change from each list. The last list turns fastest.
bool combine(const Summation& summation, std::span<const Changes> lists, const SummationVisitor& visit) {
  if (lists.empty()) return visit(summation);
  return std::ranges::all_of(lists.front(), [&](const Change& change) {
    Summation changed = summation;
    if (change.apply) change.apply(changed);
    if (change.cause) {
      const auto same = std::ranges::find(changed.causes, change.cause->name, &Cause::name);
      same == changed.causes.end() ? changed.causes.push_back(*change.cause)
                                   : void(same->explanation += " " + change.cause->explanation);
    }
    return combine(changed, lists.subspan(1), visit);
  });
}

Changes or_unchanged(Changes changes) {
  changes.insert(changes.begin(), Change{});
  return changes;
}

Change schedule_change(const std::string& text, std::function<void(Schedule&)> apply) {
  return {Cause{"k-order", text, kUseOptions}, [apply = std::move(apply)](Summation& s) { apply(s.schedule); }};
}

Change order_change(const std::string& text, const std::string& k_order) {
  return schedule_change(text, [k_order](Schedule& schedule) { schedule.k_order = k_order; });
}

/// The ISA's order, and runs of consecutive k in each lane.
Changes usual_orders(const Scene& scene) {
  const Operation& operation = scene.datapath.operation;
  std::set<std::vector<Index>> seen{k_permutation(operation, scene.options.schedule.k_order)};
  Changes changes;
  for (const char* order : {"isa", "8", "16", "4", "32", "2", "64", "1", "128"}) {
    try {
      if (!seen.insert(k_permutation(operation, order)).second) continue;
    } catch (const Error&) {
      continue;  // The instruction cannot follow it.
    }
    changes.push_back(order_change(order == std::string_view("isa")
                                       ? "The kernel feeds k in the ISA's order."
                                       : fmt::format("The kernel gives each lane runs of {} consecutive k.", order),
                                   order));
  }
  return changes;
}

/// Where C enters, and when a virtual instruction's chains are added.
Changes entries(const Scene& scene) {
  Changes changes;
  const Epilogue& given = scene.options.epilogue;
  if (scene.truth.c.present() && given.alpha == 1 && given.beta == 1) {
    const bool first = given.c_entry == CEntry::kAfter;
    changes.push_back(
        {Cause{"k-order", first ? "C is the first accumulator." : "C is added after the products.", kUseOptions},
         [first](Summation& s) { s.epilogue.c_entry = first ? CEntry::kFirst : CEntry::kAfter; }});
  } else if (scene.truth.c.present() && given.c_entry == CEntry::kAfter) {
    changes.push_back(
        {Cause{"k-order", given.fused ? "The epilogue rounds before it adds." : "The epilogue is fused.", kUseOptions},
         [](Summation& s) { s.epilogue.fused = !s.epilogue.fused; }});
  }
  if (scene.instruction().is_virtual() && scene.instruction().recipe->kind != Recipe::Kind::kVmfma) {
    const bool hoisted = scene.options.schedule.collapse == Collapse::kPerTile;
    for (Change change : or_unchanged(changes)) {
      changes.push_back({Cause{"k-order",
                               (change.cause ? change.cause->explanation + " " : "") +
                                   (hoisted ? "The two chains are added once, after the K loop."
                                            : "The two chains are added in every tile."),
                               kUseOptions},
                         [=](Summation& s) {
                           if (change.apply) change.apply(s);
                           s.schedule.collapse = hoisted ? Collapse::kHoisted : Collapse::kPerTile;
                         }});
    }
  }
  return or_unchanged(changes);
}

/// How the finished sum becomes D.
Changes roundings(const Scene& scene, Reach reach) {
  const Format& declared = scene.output_format();
  const Format& found = *scene.got_precision;
  const bool narrowed =
      reach == Reach::kAll && !found.is_integer() && found.width() <= declared.width() && found != declared;
  const Format& format = narrowed ? found : declared;
  Changes changes;
  if (narrowed) changes.push_back({std::nullopt, [&found](Summation& s) { s.epilogue.format = &found; }});
  if (format == *scene.datapath.d || format.is_integer()) return or_unchanged(changes);
  const bool truncates = scene.options.epilogue.rounding.rounding == Rounding::kNearestEven;
  changes.push_back(
      {Cause{"output-rounding",
             fmt::format("The sums are {} to {}.",
                         truncates ? "truncated, not rounded to nearest," : "rounded to nearest", format.name),
             "Convert with the rounding that the reference uses; a shift, and v_cvt_pkrtz, truncate."},
       [&format, truncates](Summation& s) {
         s.epilogue.format = &format;
         s.epilogue.rounding.rounding = truncates ? Rounding::kTowardZero : Rounding::kNearestEven;
       }});
  return or_unchanged(changes);
}

/// Calls visit(operation) for each instruction that takes the same operands, whatever its accumulator.
void for_each_relative(const Scene& scene, const std::function<void(const Operation&)>& visit) {
  const Operation& own = scene.datapath.operation;
  const Instruction& i = *own.instruction;
  const auto visit_target = [&](const Target& target) {
    for (const Instruction& other : instructions_of(target)) {
      const auto takes = [&](Operand operand) {
        return std::ranges::any_of(formats_of(other, operand),
                                   [&](const Format* format) { return *format == own.format(operand); });
      };
      if (other.sparse != i.sparse || other.scale_block != i.scale_block || other.is_virtual() ||
          *other.c != *other.d || !takes(Operand::kA) || !takes(Operand::kB))
        continue;
      try {
        visit(with_formats(make_operation(other), {own.a, own.b, own.scale_a, own.scale_b}));
      } catch (const Error&) {
        continue;  // It takes these formats, but not together.
      }
    }
  };
  visit_target(*i.target);
  for (const Target& target : all_targets()) {
    if (target.representative && target.instruction_set != i.target->instruction_set) visit_target(target);
  }
}

Change instruction_change(Cause cause, const Operation& operation) {
  return {std::move(cause), [operation](Summation& s) {
            s.datapath = operation;
            s.schedule.collapse = Collapse::kPerTile;
          }};
}

Changes other_arithmetic(const Scene& scene) {
  const Instruction& own = scene.instruction();
  std::set<std::pair<std::string, int>> seen{{scene.datapath.arithmetic.name, scene.datapath.step_length()}};
  Changes changes;
  const char* const fix = "Make the reference for the target and the instruction that the kernel ran with.";
  for_each_relative(scene, [&](const Operation& operation) {
    const Instruction& other = *operation.instruction;
    const Datapath datapath(operation);
    if (*other.d != *own.d || !seen.emplace(datapath.arithmetic.name, datapath.step_length()).second) return;
    const std::string text = fmt::format("The sums are rounded as {} does it on {}: {}.", other.mnemonic,
                                         other.target->name, datapath.arithmetic.summary);
    changes.push_back(
        instruction_change({other.target == own.target ? "k-order" : "other-target-arithmetic", text, fix}, operation));
  });
  for (const Arithmetic& model : arithmetic_models()) {
    if (model.step_length == 1) continue;  // That is a host's arithmetic.
    try {
      const Datapath datapath(scene.datapath.operation, model);
      if (!seen.emplace(datapath.arithmetic.name, datapath.step_length()).second) continue;
      changes.push_back(
          {Cause{"other-target-arithmetic",
                 fmt::format("The sums are rounded by the model '{}': {}.", model.name, model.summary), fix},
           [datapath](Summation& s) { s.datapath = datapath; }});
    } catch (const Error&) {
      continue;  // It cannot serve these types.
    }
  }
  return changes;
}

/// The same target's instruction with an accumulator of this format; else any target's.
std::optional<Operation> relative_with(const Scene& scene, const Format& accumulator) {
  std::optional<Operation> found;
  const auto distance = [&](const Instruction& other) {
    const Instruction& own = scene.instruction();
    return std::tuple(other.target != own.target, other.k != own.k, other.wave != own.wave);
  };
  for_each_relative(scene, [&](const Operation& operation) {
    const Instruction& other = *operation.instruction;
    if (*other.d == accumulator && (!found || distance(other) < distance(*found->instruction))) found = operation;
  });
  return found;
}

bool has_short_accumulator(const Scene& scene) { return scene.instruction().c->width() == 16; }

/// The instruction's f32 twin, with the output's format kept.
Change widened(const Scene& scene, std::optional<Cause> cause) {
  if (!has_short_accumulator(scene)) return {};
  return {std::move(cause), [twin = relative_with(scene, kF32).value(), &scene](Summation& s) {
            s.datapath = twin;
            if (s.epilogue.format == nullptr) s.epilogue.format = &scene.output_format();
          }};
}

Changes hosts(const Scene& scene) {
  if (scene.instruction().d->is_integer()) return {};
  const auto cause = [&](std::string_view how) {
    return Cause{"host-reference",
                 fmt::format("The output is what a host gives: {}. The instruction rounds in other places.", how),
                 "Compare with the model's result instead of the host's, or use `compare --bound`."};
  };
  Changes changes{{cause("the f64 sum, rounded once"), [](Summation& s) { s.in_f64 = true; }}};
  if (scene.datapath.step_length() == 1) return changes;
  changes.push_back({cause("a chain of fused multiply-adds"),
                     [](Summation& s) { s.datapath = Datapath(s.datapath.operation, find_arithmetic("fma")); }});
  return changes;
}

Changes splits(const Scene& scene, Reach reach) {
  constexpr int kMostParts = 64;
  const Index tile = scene.instruction().k;
  const Index k = scene.truth.k;
  Changes changes;
  const auto add = [&](int parts, Index turn, const std::string& reduction) {
    const std::string text = parts == 1 ? "K is not split."
                                        : fmt::format("K is split into {} parts{}, added in {} order{}.", parts,
                                                      turn == 0 ? "" : fmt::format(" that take turns of {}", turn),
                                                      reduction.find(',') == std::string::npos ? reduction : "the",
                                                      reduction.find(',') == std::string::npos ? "" : " " + reduction);
    changes.push_back(schedule_change(
        text, [=](Schedule& s) { s = {s.k_order, s.swap_operands, parts, turn, reduction, s.collapse}; }));
  };
  if (scene.options.schedule.split_k != 1) add(1, 0, "ascending");
  std::vector<int> counts(std::clamp<Index>((k + tile - 1) / tile, 1, reach == Reach::kAll ? kMostParts : 4) - 1);
  std::iota(counts.begin(), counts.end(), 2);
  std::ranges::stable_partition(counts, [](int parts) { return (parts & (parts - 1)) == 0; });
  for (const char* reduction : {"ascending", "tree", "descending"}) {
    for (const int parts : counts) {
      if (reduction != std::string_view("ascending") && (parts == 2 || reach != Reach::kAll)) continue;
      add(parts, 0, reduction);
      for (Index turn = tile; turn * parts < k && turn <= 512 && (parts <= 8 || (parts & (parts - 1)) == 0); turn *= 2)
        add(parts, turn, reduction);
    }
  }
  // Atomic additions come in any order. The first two commute.
  for (int parts = 3; parts <= 5 && parts <= std::ssize(counts) + 1 && reach == Reach::kAll; ++parts) {
    std::vector<Index> order(parts);
    std::iota(order.begin(), order.end(), 0);
    while (std::ranges::next_permutation(order).found) {
      if (order[0] < order[1]) add(parts, 0, fmt::format("{}", fmt::join(order, ",")));
    }
  }
  return changes;
}

Change listed_order(const std::function<Index(Index)>& source, Index period) {
  std::vector<Index> order(period);
  for (Index at = 0; at < period; ++at) order[at] = source(at);
  return order_change(fmt::format("The kernel feeds k in the order {}.", map_text(source, period)),
                      index_list_text(order));
}

/// The K loop runs backwards, or starts in the middle.
Changes loop_orders(const Scene& scene) {
  constexpr Index kMostStarts = 16;
  const Index k = scene.truth.k;
  Changes changes;
  for (Index tile = scene.instruction().k; tile < k && k % tile == 0 && tile <= 512; tile *= 2)
    changes.push_back(listed_order([=](Index at) { return k - tile - (at - at % tile) + at % tile; }, k));
  if (k % scene.instruction().k != 0) return changes;
  changes.push_back(listed_order([=](Index at) { return k - 1 - at; }, k));
  Index step = scene.instruction().k;
  while (step * kMostStarts < k) step *= 2;
  for (Index start = step; start < k; start += step)
    changes.push_back(listed_order([=](Index at) { return (at + start) % k; }, k));
  return changes;
}

/// How many of a step's lowest places the model treats alike, so that their order cannot matter.
int symmetric_products(const Datapath& datapath) {
  const StepAlgorithm& algorithm = datapath.arithmetic.algorithm;
  const int length = datapath.step_length();
  if (const auto* step = std::get_if<AlignedStep>(&algorithm)) return step->interleaved ? 1 : length / step->groups;
  if (const auto* step = std::get_if<FlooredStep>(&algorithm)) return length / step->groups;
  return std::holds_alternative<ExactStep>(algorithm) ? length : 2;
}

/// The orders that permute and flip k's low bits; those with the fewest bits first. They are too many to list.
bool for_each_bit_order(const Scene& scene, const std::function<bool(const Change&)>& visit) {
  const int symmetric = bits_for(symmetric_products(scene.datapath));
  const int own_bits = bits_for(scene.instruction().k);
  for (int bits = own_bits; bits <= std::min(own_bits + 3, std::max(own_bits, bits_for(scene.truth.k))); ++bits) {
    const Index period = Index{1} << bits;
    BitMap map{bits, std::vector<int>(bits)};
    std::iota(map.targets.begin(), map.targets.end(), 0);
    for (Index flip = Index{1} << symmetric; flip < period; flip += Index{1} << symmetric) {
      if (!visit(listed_order([flip](Index at) { return at ^ flip; }, period))) return false;
    }
    while (std::ranges::next_permutation(map.targets).found) {
      const bool is_new = bits == own_bits || map.targets.back() != bits - 1;
      if (!is_new || !std::is_sorted(map.targets.begin(), map.targets.begin() + std::min(symmetric, bits))) continue;
      if (!visit(listed_order([&](Index at) { return map({0, at}).q; }, period))) return false;
    }
  }
  return true;
}

Changes saturations(const Scene& scene) {
  const Operation& own = scene.datapath.operation;
  if (!own.instruction->d->is_integer() || own.instruction->rule_for(Role::kSaturate) == nullptr) return {};
  Modifiers modifiers = own.modifiers;
  modifiers.set(Modifier::kClamp, own.saturate ? 0 : 1);
  return {
      instruction_change({"overflow", own.saturate ? "Sums that overflow wrap around." : "Sums that overflow saturate.",
                          "Give the reference the same clamp modifier as the kernel."},
                         make_operation(*own.instruction, modifiers, own.mode, own.encoding))};
}

}  // namespace

Cause wide_sum_cause(const Scene& scene) {
  return {
      "narrow-accumulator",
      fmt::format("The output is a wide sum, rounded once; a chain of {} keeps its running sum in {} and loses more.",
                  scene.instruction().mnemonic, scene.instruction().c->name),
      "Accumulate with the f32 instruction and convert at the end, or expect the chain's result."};
}

void for_each_summation(const Scene& scene, const Summation& first, Reach reach, const SummationVisitor& visit) {
  const Changes ends = roundings(scene, reach);
  const auto sweep = [&](const Summation& from, std::vector<Changes> lists) {
    lists.push_back(ends);
    return combine(from, lists, visit);
  };
  if (first.in_f64 || scene.instruction().d->is_integer()) {
    sweep(first, {or_unchanged(saturations(scene))});
    return;
  }
  const Changes orders = or_unchanged(usual_orders(scene));
  const Changes c_entries = entries(scene);
  // Whole numbers look narrowed, and a host's sum of them is the simpler account.
  if (reach == Reach::kAll && ends.size() > 1 && !has_short_accumulator(scene) &&
      !(combine(first, std::vector{c_entries, orders}, visit) &&
        combine(first, std::vector{hosts(scene), c_entries}, visit)))
    return;
  if (!sweep(first, {c_entries, orders})) return;
  if (reach == Reach::kAll) {
    const Changes wide{widened(scene, wide_sum_cause(scene))};
    if (has_short_accumulator(scene) && !sweep(first, {wide, c_entries, orders})) return;
    if (!sweep(first, {wide, hosts(scene), c_entries})) return;
  }
  if (!sweep(first, {c_entries, other_arithmetic(scene), orders})) return;
  const Changes parts = splits(scene, reach);
  const Changes likeliest(orders.begin(), orders.begin() + std::min<Index>(std::ssize(orders), 3));
  if (!sweep(first, {parts, c_entries, likeliest}) || reach != Reach::kAll) return;
  if (!sweep(first, {loop_orders(scene), c_entries})) return;
  if (!for_each_bit_order(scene, [&](const Change& order) { return sweep(first, {{order}, c_entries}); })) return;
  sweep(first, {Changes(orders.begin() + std::ssize(likeliest), orders.end()), parts, c_entries});
}

void for_each_host_summation(const Scene& scene, const Summation& first, const SummationVisitor& visit) {
  combine(first, std::vector<Changes>{{widened(scene, std::nullopt)}, hosts(scene), entries(scene)}, visit);
}

void for_each_short_summation(const Scene& scene, const Format& format, const SummationVisitor& visit) {
  const Epilogue& epilogue = scene.options.epilogue;
  if (scene.instruction().d->is_integer() || epilogue.alpha != 1 || epilogue.beta != 1) return;
  const char* const fix = "Keep the sum in f32 until K is done, or make the reference with the 16-bit instruction.";
  Summation first = summation_of(scene, scene.truth);
  if (format != *scene.got_precision) first.epilogue.format = scene.got_precision;
  const Changes orders = or_unchanged(usual_orders(scene));
  const std::optional<Operation> twin = relative_with(scene, format);
  if (twin && !has_short_accumulator(scene)) {
    Change change =
        instruction_change({"narrow-accumulator",
                            fmt::format("The running sum is kept in {}, as by a chain of {} on {}.", format.name,
                                        twin->instruction->mnemonic, twin->instruction->target->name),
                            fix},
                           *twin);
    if (!combine(first, std::vector<Changes>{{change}, orders}, visit)) return;
  }
  Changes stretches;
  const Index k = scene.truth.k;
  std::set<Index> lengths;
  for (Index length = scene.instruction().k; length < k; length *= 2) lengths.insert(length);
  for (const Index parts : {2, 3, 4, 8}) {
    if (k % (parts * scene.instruction().k) == 0 && k != 0) lengths.insert(k / parts);
  }
  if (k <= 512 && !scene.instruction().sparse && !scene.instruction().scaled()) lengths.insert({1, 8, 16, 32});
  for (const Index length : lengths) {
    for (const bool rounds_parts : {false, true}) {
      stretches.push_back(
          {Cause{"narrow-accumulator",
                 rounds_parts ? fmt::format("The sums of every {} k are rounded to {}, and added in that format.",
                                            length, format.name)
                              : fmt::format("The running sum is rounded to {} after every {} k.", format.name, length),
                 fix},
           [=, &format](Summation& s) {
             s.short_sum = {&format, length, rounds_parts};
             s.epilogue.c_entry = CEntry::kFirst;
           }});
    }
  }
  combine(first, std::vector<Changes>{{widened(scene, std::nullopt)}, stretches}, visit);
}

std::optional<std::vector<std::string>> gemm_words(const Scene& scene, const Summation& summation) {
  if (summation.in_f64 || summation.short_sum) return std::nullopt;
  std::vector<std::string> words;
  const auto add = [&](bool wanted, const char* option, const auto&... value) {
    if (wanted) words.insert(words.end(), {option, fmt::to_string(value)...});
  };
  const Operation& operation = summation.datapath.operation;
  const Instruction& i = *operation.instruction;
  const std::string modifiers = to_string(operation.modifiers);
  const bool other = &i != &scene.instruction();
  add(other, "-t", i.target->name, i.mnemonic);
  add(other && i.wave != i.target->default_wave, "--wave", i.wave);
  add(other ? !modifiers.empty() : modifiers != to_string(scene.datapath.operation.modifiers), "--modifiers",
      modifiers);
  add(summation.datapath.arithmetic.name != (other ? std::string(i.arithmetic) : scene.datapath.arithmetic.name),
      "--arithmetic", summation.datapath.arithmetic.name);

  const Schedule& s = summation.schedule;
  add(!s.k_order.empty(), "--k-order", s.k_order);
  add(s.swap_operands, "--swap-operands");
  add(s.split_k != 1, "--split-k", s.split_k);
  add(s.split_tile != 0, "--split-tile", s.split_tile);
  add(s.reduction != "ascending", "--reduction", s.reduction);
  add(s.collapse == Collapse::kHoisted, "--collapse", "hoisted");

  const Epilogue& e = summation.epilogue;
  const bool after = e.c_entry == CEntry::kAfter;
  add(after != (e.alpha != 1 || e.beta != 1), "--c-entry", after ? "after" : "first");
  add(e.alpha != 1, "--alpha", e.alpha);
  add(e.beta != 1, "--beta", e.beta);
  add(!e.fused, "--unfused");
  if (e.format != nullptr) add(true, "--out-format", e.format->name);
  add(e.rounding.rounding == Rounding::kTowardZero, "--rounding", "toward-zero");
  add(e.rounding.overflow == Overflow::kSaturate, "--overflow", "saturate");
  return words;
}

}  // namespace wavemma::diagnosis
