// A machine instruction, decoded and ready to run.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>

#include "wavemma/sim/launch/report.h"

namespace wavemma::engine {

using Word = std::uint32_t;
/// A bit for each lane.
using LaneMask = std::uint64_t;

inline constexpr int kMaxLanes = 64;

/// The lowest `count` bits, for 0 to 64.
[[nodiscard]] constexpr std::uint64_t low_bits(int count) {
  return count >= 64 ? ~std::uint64_t{0} : (std::uint64_t{1} << count) - 1;
}

/// The lowest `count` bits as a signed number, for 1 to 64.
[[nodiscard]] constexpr std::int64_t sign_extended(std::uint64_t bits, int count) {
  return static_cast<std::int64_t>(bits << (64 - count)) >> (64 - count);
}

// All of a wave's registers share one numbering. No target has both AGPRs and more than 256 VGPRs.
inline constexpr int kFirstAgpr = 256;
inline constexpr int kFirstSgpr = 1024;
inline constexpr int kVcc = kFirstSgpr + 106;
inline constexpr int kFirstTtmp = kFirstSgpr + 108;
inline constexpr int kM0 = kFirstSgpr + 124;
inline constexpr int kExec = kFirstSgpr + 126;
inline constexpr int kScc = kFirstSgpr + 128;
inline constexpr int kSharedBase = kFirstSgpr + 130;
inline constexpr int kSharedLimit = kFirstSgpr + 132;
inline constexpr int kPrivateBase = kFirstSgpr + 134;
inline constexpr int kPrivateLimit = kFirstSgpr + 136;
inline constexpr int kFlatScratch = kFirstSgpr + 138;
inline constexpr int kXnackMask = kFirstSgpr + 140;
inline constexpr int kRegisterCount = kFirstSgpr + 160;

/// How an ALU reads or writes an operand.
enum class Type : std::uint8_t { kU32, kI32, kU16, kI16, kU64, kI64, kF32, kF16, kBf16, kF64, kMask };

[[nodiscard]] constexpr bool is_float(Type type) { return type >= Type::kF32 && type <= Type::kF64; }
[[nodiscard]] constexpr bool is_half_float(Type type) { return type == Type::kF16 || type == Type::kBf16; }
[[nodiscard]] constexpr int width_of(Type type) {
  if (type == Type::kU64 || type == Type::kI64 || type == Type::kF64) return 64;
  return type == Type::kU16 || type == Type::kI16 || is_half_float(type) ? 16 : 32;
}

/// The operand fields of an encoding, in the order of `s_set_vgpr_msb` and `s_set_gpr_idx_on`.
enum class Field : std::uint8_t { kSrc0, kSrc1, kSrc2, kDst, kNone };

/// An operand. A default one, like `null` or `off`, reads as 0 and cannot be written.
struct Arg {
  enum class Kind : std::uint8_t {
    kNone,
    kVector,
    kScalar,
    kConstant,  ///< `value` has its bits.
    kLiteral,   ///< The same, but the type that reads 64 bits decides how its 32 are extended.
    kReal,      ///< An inline constant such as 0.5, as an f64.
  };
  /// What a result that fills only part of a register does to the rest of it.
  enum class Rest : std::uint8_t { kKept, kZero, kSignExtended };

  std::uint64_t value = 0;
  std::uint16_t reg = 0;
  std::uint8_t words = 0;  ///< How many registers.
  Kind kind = Kind::kNone;
  Type type = Type::kU32;
  /// The part of a register that is meant: a 16-bit half, or an SDWA selection.
  std::uint8_t shift = 0;
  std::uint8_t bits = 32;
  Field field = Field::kNone;
  Rest rest = Rest::kKept;
  bool neg = false;
  bool abs = false;
  bool sext = false;

  [[nodiscard]] bool is_vector() const { return kind == Kind::kVector; }
  [[nodiscard]] bool is_register() const { return words != 0; }
  [[nodiscard]] bool is_present() const { return kind != Kind::kNone; }
  [[nodiscard]] Word part() const { return static_cast<Word>(low_bits(bits) << shift); }
};

[[nodiscard]] constexpr Arg scalar_register(int reg, int words = 1) {
  return {
      .reg = static_cast<std::uint16_t>(reg), .words = static_cast<std::uint8_t>(words), .kind = Arg::Kind::kScalar};
}
[[nodiscard]] constexpr Arg constant(std::uint64_t value) { return {.value = value, .kind = Arg::Kind::kConstant}; }

/// Every register that an instruction reads or writes is here, implicit ones too, so that the checks need to know
/// nothing else about it. Only a read of EXEC is left out.
struct Args {
  std::array<Arg, 3> d;
  std::array<Arg, 6> s;
};

/// The registers of an instruction as bits of a few 64-bit words, so that one look tells whether a check concerns it.
struct RegisterMask {
  static constexpr int kWords = kRegisterCount / 64 + 2;
  /// No register has it. It stands for those that do not fit, and every set has it.
  static constexpr std::uint8_t kOverflow = kWords - 1;

  RegisterMask() = default;
  explicit RegisterMask(const Args& args);

  std::array<std::uint64_t, 4> bits{};
  std::array<std::uint8_t, 4> words{};
};

/// The kinds of access that complete in order, each with its counter.
enum class Queue : std::uint8_t { kNone, kLoad, kStore, kLds, kScalar, kAsyncLoad, kAsyncStore, kTensor };
inline constexpr int kQueues = 8;

struct Wave;

struct Op {
  std::function<void(Wave&, const Args&)> run;
  RegisterMask registers;
  std::uint32_t number = 0;  ///< In its Program.
  Args args;
  InstructionClass category = InstructionClass::kOther;
  Queue queue = Queue::kNone;  ///< Of a memory instruction.
  bool is_pure = false;        ///< It only computes its results from its sources, so running it again does no harm.
  bool is_approximate = false;
  bool names_lane = false;  ///< It uses the lane that its second source names, whatever EXEC says.
  bool compares = false;
  bool chooses = false;  ///< A minimum, a maximum or a median of whole words.
  /// A load that a compare-and-swap soon follows. The first read of such a loop is plain, although it is atomic.
  bool precedes_swap = false;
  int operation = -1;          ///< Of a matrix instruction: its place in CodeFacts::operations.
  const Op* target = nullptr;  ///< Of a branch; null if there is no instruction there.
  std::uint64_t address = 0;   ///< In the code object.
  std::uint64_t end = 0;
  std::string text;
};

}  // namespace wavemma::engine
