#include "wavemma/validation/device/probe_set.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "wavemma/sim/launch/compiler/compiler.h"
#include "wavemma/support/error.h"
#include "wavemma/support/parallel.h"
#include "wavemma/validation/device/gemm_check.h"
#include "wavemma/validation/device/probe.h"

namespace wavemma {
namespace {

/// Enough to hide the compiler's start, and few enough to keep several CPUs busy.
constexpr std::size_t kProbesPerObject = 64;

/// A code object has one wave size.
void add_probe(ProbeSet& set, const Operation& operation) {
  const auto has_room = [&](const ProbeObject& object) {
    return object.probes.size() < kProbesPerObject &&
           object.probes.front().instruction->wave == operation.instruction->wave;
  };
  const auto object = std::ranges::find_if(set.objects, has_room);
  (object != set.objects.end() ? *object : set.objects.emplace_back()).probes.push_back(operation);
}

}  // namespace

const ProbeObject& ProbeSet::object_with(const Operation& operation) const {
  const std::string name = probe_name(operation);
  const auto is_wanted = [&](const Operation& probe) {
    return probe.instruction == operation.instruction && probe_name(probe) == name;
  };
  for (const ProbeObject& object : objects) {
    if (std::ranges::any_of(object.probes, is_wanted)) return object;
  }
  throw Error(fmt::format("the probes for {} do not include {} for {}; build them again with it", target->name, name,
                          operation.instruction->target->name));
}

ProbeSet build_probe_set(const Target& target, std::span<const Operation> operations,
                         std::span<const std::string> gemms, int code_object_version) {
  ProbeSet set{.target = &target, .code_object_version = code_object_version};
  std::set<std::string> names;
  for (const Operation& operation : operations) {
    if (operation.instruction->target != &target) {
      throw Error(fmt::format("{} is for {}, and the probes are for {}", to_string(operation),
                              operation.instruction->target->name, target.name));
    }
    if (!names.insert(probe_name(operation)).second) continue;
    probe_obstacle(operation) ? set.omitted.push_back(operation) : add_probe(set, operation);
  }
  for (const std::string& gemm : gemms) set.objects.push_back({.gemm = gemm});

  parallel_for(std::ssize(set.objects), 0, [&](Index number, int /*worker*/) {
    ProbeObject& object = set.objects[number];
    object.bytes = object.probes.empty() ? compile_gemm(target, object.gemm, code_object_version)
                                         : compile_to_code_object({"probes.hip", probe_source(object.probes)},
                                                                  {.target = std::string(target.name),
                                                                   .wave = object.probes.front().instruction->wave,
                                                                   .code_object_version = code_object_version});
  });
  return set;
}

}  // namespace wavemma
