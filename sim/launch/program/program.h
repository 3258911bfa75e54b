// A kernel, decoded once. It never changes, so any number of launches can share it.
#pragma once

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "wavemma/isa/operation.h"
#include "wavemma/isa/targets/target.h"
#include "wavemma/sim/launch/object/code_object.h"
#include "wavemma/sim/launch/program/op.h"

namespace wavemma::engine {

/// The kernel descriptor, as LLVM's AMDGPU guide lays it out.
struct Descriptor {
  Word lds_bytes;
  Word scratch_bytes;
  Word kernarg_bytes;
  Word reserved;
  std::int64_t entry_offset;
  std::array<Word, 5> more_reserved;
  Word rsrc3;
  Word rsrc1;
  Word rsrc2;
  std::uint16_t properties;
  std::uint16_t preload;
  Word last_reserved;

  [[nodiscard]] int wave() const { return (properties >> 10 & 1) != 0 ? 32 : 64; }
  [[nodiscard]] bool has_dynamic_stack() const { return (properties >> 11 & 1) != 0; }
  [[nodiscard]] int preloaded_words() const { return preload & 127; }
  [[nodiscard]] int first_preloaded_word() const { return preload >> 7; }
};
static_assert(sizeof(Descriptor) == 64);

/// What decoding finds out about all the instructions together.
struct CodeFacts {
  int vector_registers = 3;      ///< One more than the highest that may be used.
  int narrowest_lds_write = 16;  ///< In bytes.
  bool jumps_indirectly = false;
  /// The different matrix instructions, and the number of each by its text without the operands.
  std::vector<Operation> operations;
  std::map<std::string, int, std::less<>> operation_numbers;
};

class Program {
 public:
  /// Throws Error if the descriptor makes no sense. An instruction that is not implemented throws only when it is run.
  Program(std::shared_ptr<const CodeObject> code, const KernelInfo& info, const Target& chip);
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;

  /// Null if no instruction starts there.
  [[nodiscard]] const Op* op_at(std::uint64_t address) const;
  /// `FILE:LINE`; without line tables, the function and the offset in it.
  [[nodiscard]] std::string place_of(const Op& op) const;

  std::shared_ptr<const CodeObject> object;
  const KernelInfo& kernel;
  const Target& target;
  Descriptor descriptor{};
  CodeFacts facts;
  std::vector<Op> ops;  ///< By address.
  const Op* entry = nullptr;
};

}  // namespace wavemma::engine
