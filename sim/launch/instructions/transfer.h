// Moves between a wave's registers and the bytes that an Access has located. Every kind of memory shares them.
#pragma once

#include "wavemma/sim/launch/instructions/decoder.h"
#include "wavemma/sim/launch/memory/access.h"

namespace wavemma::engine {

/// What one lane moves, as the end of a mnemonic says: `dwordx2`, `b64`, `sbyte_d16_hi`, `d16_hi_i8`.
struct Payload {
  int bytes = 4;
  bool is_signed = false;
  bool is_half = false;  ///< `d16`: it goes to, or comes from, half of a register.
  bool is_high = false;
};

[[nodiscard]] Payload payload_of(std::string_view mnemonic);

/// The register that a load fills, or that a store reads, with the part that is meant.
[[nodiscard]] Arg load_result(const Decoding& in, Arg arg, const Payload& payload);
[[nodiscard]] Arg store_source(Arg arg, const Payload& payload);
/// Some of an operand's registers.
[[nodiscard]] inline Arg registers_of(Arg arg, int first, int count) {
  arg.reg += first;
  arg.words = static_cast<std::uint8_t>(count);
  return arg;
}

/// Reads the modifiers that steer caches, and returns whether the access is coherent among workgroups.
[[nodiscard]] bool read_cache_policy(Statement& statement);
/// Whether an atomic's modifiers ask for the old value.
[[nodiscard]] bool asks_for_old_value(Statement& statement);

/// Fills the active lanes of `result`; with zeros, if the access has dropped them. `fill` is a move other than the
/// usual.
void load(Wave& wave, Access& access, const Arg& result, const Payload& payload);
void load(Wave& wave, const Access& access, const Arg& result, const std::function<void(const LanePointers&)>& fill);

void load(Wave& wave, const std::byte* base, const Word* offsets, const Arg& result, const Payload& payload);

/// A register, for Access::data.
[[nodiscard]] StoredData data_in(Wave& wave, const Arg& source);
/// The bytes that a read has located. Doubts about them come true, since they cannot be followed through memory.
void read_located(Wave& wave, const Access& access, LaneMask lanes, LanePayloads& data);
/// Writes Access::data. `in_lds` says which lanes' bytes are there.
void store(Wave& wave, const Access& access, LaneMask in_lds);

/// From the old value and up to two operands, the new value. For a comparison the second is what it expects.
struct AtomicOperation {
  std::uint64_t (*apply)(std::uint64_t old, std::uint64_t a, std::uint64_t b) = nullptr;
  int bytes = 4;
  bool takes_two = false;
  bool adds_f32 = false;
};

/// For the part of a mnemonic after `atomic_` or `ds_`, without `rtn`. Throws Error for an unknown one.
[[nodiscard]] AtomicOperation atomic_operation(std::string_view name);
/// Those parts, for InstructionTable::add, each after the prefix and with the infix before its type.
[[nodiscard]] std::string atomic_names(std::string_view prefix, std::string_view infix = "");

/// The lanes take their turns in ascending order. The active ones of `result` get the old values.
void update(Wave& wave, const Access& access, const AtomicOperation& operation, const Arg& a, const Arg& b,
            const Arg& result, bool flushes_f32);

/// A load in which each lane reads a run of items, and the lanes then exchange them as the rows of a matrix.
struct Transposition;
/// Null unless the mnemonic names one.
[[nodiscard]] const Transposition* transposition_of(std::string_view mnemonic);
/// The lanes that give addresses: all of them, whatever EXEC says, unless the result has only half of the bytes.
[[nodiscard]] LaneMask transposition_readers(const Wave& wave, const Arg& result, int bytes);
void load_transposed(Wave& wave, const Access& access, const Arg& result, const Transposition& transposition);

}  // namespace wavemma::engine
