#include "wavemma/sim/launch/runtime/builtins.h"

#include <fmt/core.h>

#include "wavemma/isa/formats/number.h"
#include "wavemma/sim/launch/intrinsics/intrinsics.h"
#include "wavemma/support/error.h"

namespace wavemma {

decltype(Builtin::check) takes_arguments(std::size_t count, std::size_t results) {
  return [=](const CallSite& site, const Target& /*target*/, int /*wave*/) {
    if (site.arguments.size() != count || site.results.size() != results) {
      throw Error(fmt::format("it must have {} argument(s) and {} result(s)", count, results));
    }
  };
}

const BuiltinTable& all_builtins() {
  static const BuiltinTable builtins = [] {
    BuiltinTable table;
    table.add_elementwise("narrow", [](const LaneCall& call) {
      const Format& format = *call.result_type().format;
      const Overflow overflow = call.wave.mode.fp16_ovfl && format == kF16 ? Overflow::kSaturate : Overflow::kInfinity;
      call.set_result_code(encode(format, decode(kF64, call.code(0)), {.overflow = overflow}));
    });
    for (const auto add : {add_id_builtins, add_control_builtins, add_memory_builtins, add_bit_operations,
                           add_conversions, add_dot_products, add_exact_maths, add_approximate_maths, add_lane_moves,
                           add_transposing_loads, add_wave_reductions}) {
      add(table);
    }
    return table;
  }();
  return builtins;
}

}  // namespace wavemma
