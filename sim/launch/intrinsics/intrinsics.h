// The builtins that compute values or move them between lanes. docs/launch-intrinsics.md lists them.
#pragma once

#include "wavemma/sim/launch/builtin.h"

namespace wavemma {

void add_bit_operations(BuiltinTable& table);
void add_conversions(BuiltinTable& table);
void add_dot_products(BuiltinTable& table);
void add_exact_maths(BuiltinTable& table);
void add_approximate_maths(BuiltinTable& table);
void add_lane_moves(BuiltinTable& table);
void add_transposing_loads(BuiltinTable& table);
void add_wave_reductions(BuiltinTable& table);

}  // namespace wavemma
