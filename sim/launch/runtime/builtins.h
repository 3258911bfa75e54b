// The builtins that need the workgroup. Those that only compute are in intrinsics/.
#pragma once

#include "wavemma/sim/launch/builtin.h"

namespace wavemma {

/// Ids, sizes, and pointers to the launch's own data.
void add_id_builtins(BuiltinTable& table);
/// Barriers, waits, hints, inline assembly and traps.
void add_control_builtins(BuiltinTable& table);
/// Loads, stores and atomics, through pointers and through buffer resources.
void add_memory_builtins(BuiltinTable& table);

/// A Builtin::check for a library's function, which the IR may declare as it likes.
[[nodiscard]] decltype(Builtin::check) takes_arguments(std::size_t count, std::size_t results);

}  // namespace wavemma
