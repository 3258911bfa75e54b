#include "planted_results.h"

#include <cstdlib>
#include <cstring>
#include <utility>

#include "wavemma/io/arithmetic_file.h"
#include "wavemma/sim/launch/program/program.h"
#include "wavemma/sim/wave.h"

namespace wavemma {
namespace {

/// The operation is the one that the engine decoded from the probe.
void recompute_probe(const Operation& operation, const char* model, std::span<const std::byte> in,
                     std::span<std::byte> out) {
  WaveExecutor executor(Datapath(operation, load_arithmetic(model)));
  while (!out.empty()) {
    WaveOperands wave;
    for (const Operand operand : kAllOperands) {
      if (operand == Operand::kD || !operation.instruction->has(operand)) continue;
      wave[operand] = Registers::zeros(operation.register_count(operand), operation.instruction->wave);
      const std::size_t bytes = std::span(wave[operand].words).size_bytes();
      std::memcpy(wave[operand].words.data(), in.data(), bytes);
      in = in.subspan(bytes);
    }
    if (operation.instruction->rule_for(Role::kAccumulatorHalf) != nullptr) wave.d_before = wave.c;
    const Registers d = executor.run(wave).d;
    const std::size_t bytes = std::span(d.words).size_bytes();
    std::memcpy(out.data(), d.words.data(), bytes);
    out = out.subspan(bytes);
  }
}

}  // namespace

void plant_results(const Kernel& kernel, std::span<const std::span<std::byte>> buffers) {
  if (const char* const model = std::getenv("STAND_IN_ARITHMETIC"))
    recompute_probe(kernel.program().facts.operations.at(0), model, buffers.front(), buffers.back());

  static bool is_first = true;
  const char* flip = std::exchange(is_first, false) ? std::getenv("STAND_IN_FLIP_ONCE") : nullptr;
  if (flip == nullptr) flip = std::getenv("STAND_IN_FLIP");
  if (flip == nullptr) return;
  const int bit = std::stoi(flip);
  buffers.back()[bit / 8] ^= std::byte{1} << bit % 8;
}

}  // namespace wavemma
