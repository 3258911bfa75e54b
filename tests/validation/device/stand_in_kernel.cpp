// Runs one kernel for the stand-in runtime, with the model. STAND_IN_ARITHMETIC names another model for probes.
//
//     stand_in_kernel TARGET KERNEL GRID_X GRID_Y GRID_Z BLOCK_X BLOCK_Y BLOCK_Z ARGUMENT...
//
// An argument is an integer, or the path of a file that holds a buffer.

#include <fmt/core.h>

#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "wavemma/io/arithmetic_file.h"
#include "wavemma/sim/launch/launch.h"
#include "wavemma/sim/wave.h"
#include "wavemma/support/error.h"
#include "wavemma/support/text.h"
#include "wavemma/validation/gemm_kernels.h"

namespace wavemma {
namespace {

using Words = std::vector<std::uint32_t>;

Words read_words(const std::string& path) {
  const std::uintmax_t size = std::filesystem::file_size(path);
  Words words((size + 3) / 4);
  std::ifstream(path, std::ios::binary).read(reinterpret_cast<char*>(words.data()), static_cast<std::streamsize>(size));
  return words;
}

void write_words(const std::string& path, const Words& words) {
  std::ofstream(path, std::ios::binary).write(reinterpret_cast<const char*>(words.data()), 4 * std::ssize(words));
}

/// From `probe_MNEMONIC_wLANES__SETTING_VALUE...`.
Operation operation_named(const std::string& target, const std::string& kernel) {
  const std::string name = replace_all(kernel.substr(kernel.find('_') + 1), "__", " ");
  const std::vector<std::string_view> parts = split_words(name);
  const auto key = [](std::string_view part) { return part.substr(0, part.rfind('_')); };
  const auto value = [](std::string_view part) {
    return std::stoi(std::string(part.substr(part.find_last_of("_w") + 1)));
  };
  const Operation plain = find_operation(target, key(parts[0]), {.wave = value(parts[0])});
  Modifiers modifiers;
  Mode mode;
  for (const std::string_view part : std::span(parts).subspan(1)) {
    if (part.starts_with("fp")) set_mode_field(mode, key(part), value(part));
    for (const ModifierRule& rule : plain.instruction->modifier_rules) {
      if (name_of(rule.modifier) == key(part)) modifiers.set(rule.modifier, value(part));
    }
  }
  return make_operation(*plain.instruction, modifiers, mode);
}

void run_probe(const Operation& operation, const LaunchOptions& sizes, std::span<const std::string> files) {
  const char* const model = std::getenv("STAND_IN_ARITHMETIC");
  WaveExecutor executor(model != nullptr ? Datapath(operation, load_arithmetic(model)) : Datapath(operation));
  const Words in = read_words(files[0]);
  Words out = read_words(files[1]);
  std::size_t read = 0;
  std::size_t written = 0;
  for (std::int64_t workgroup = 0; workgroup < sizes.grid.x; ++workgroup) {
    WaveOperands wave;
    for (const Operand operand : kAllOperands) {
      if (operand == Operand::kD) continue;
      wave[operand] = Registers::zeros(operation.register_count(operand), static_cast<int>(sizes.block.x));
      for (std::uint32_t& word : wave[operand].words) word = in.at(read++);
    }
    if (operation.instruction->rule_for(Role::kAccumulatorHalf) != nullptr) wave.d_before = wave.c;
    for (const std::uint32_t word : executor.run(wave).d.words) out.at(written++) = word;
  }
  write_words(files[1], out);
}

/// Codes of less than a byte share one, lowest bits first.
Matrix read_matrix(const std::string& path, const Format& format, Index rows, Index cols) {
  const Registers bits{1, read_words(path)};
  Matrix matrix(format, rows, cols);
  for (Index i = 0; i < rows * cols; ++i) {
    const auto at = static_cast<int>(i) * format.width();
    if (at / 32 >= bits.count()) throw Error(path + " is too short");
    matrix.set(i / cols, i % cols, bits.read({0, at / 32, at % 32}, format.width()));
  }
  return matrix;
}

void run_gemm(const GemmKernel& kernel, const Target& target, const LaunchOptions& sizes,
              std::span<const std::string> arguments) {
  const Operation op = kernel.operation(target);
  const Instruction& i = *op.instruction;
  const Index m = sizes.grid.y * kernel.tile.m;
  const Index n = std::stoi(arguments[arguments.size() - 2]);
  const Index k = std::stoi(arguments.back());
  if (sizes.grid.x * kernel.tile.n != n || sizes.block.x != kernel.workgroup) throw Error("the sizes do not fit");
  GemmData data{.a = read_matrix(arguments[0], *op.a, m, i.sparse ? k / 2 : k),
                .b = Matrix(read_matrix(arguments[1], *op.b, n, k).view().transposed())};
  if (i.sparse) data.index = read_matrix(arguments[2], kU2, m, k / 2);
  if (i.scaled()) {
    data.scale_a = read_matrix(arguments[2], *op.scale_a, m, k / i.scale_block);
    data.scale_b = Matrix(read_matrix(arguments[3], *op.scale_b, n, k / i.scale_block).view().transposed());
  }
  const Matrix d = gemm(op, data.view(), {.schedule = kernel.schedule}).d;
  Words words(d.bytes().size() / 4);
  std::memcpy(words.data(), d.bytes().data(), d.bytes().size());
  write_words(arguments[arguments.size() - 3], words);
}

void run(const std::vector<std::string>& words) {
  const auto size = [&](int first) {
    return Dim3{std::stoi(words.at(first)), std::stoi(words.at(first + 1)), std::stoi(words.at(first + 2))};
  };
  const LaunchOptions sizes{.grid = size(2), .block = size(5)};
  const std::span<const std::string> arguments = std::span(words).subspan(8);
  if (words[1].starts_with("probe_")) return run_probe(operation_named(words[0], words[1]), sizes, arguments);
  run_gemm(find_gemm_kernel(words[1]), find_target(words[0]), sizes, arguments);
}

}  // namespace
}  // namespace wavemma

int main(int argc, char** argv) try { wavemma::run({argv + 1, argv + argc}); } catch (const std::exception& error) {
  std::fprintf(stderr, "stand_in_kernel: %s\n", error.what());
  return 1;
}
