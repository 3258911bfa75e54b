#include "wavemma/sim/wave.h"

#include <algorithm>
#include <array>
#include <utility>

#include "wavemma/layouts/sparsity.h"
#include "wavemma/layouts/virtual.h"
#include "wavemma/sim/arithmetic/exact_sum.h"
#include "wavemma/sim/vector/engine.h"
#include "wavemma/sim/vector/float_environment.h"
#include "wavemma/sim/vector/register_map.h"

namespace wavemma {

class WaveExecutor::Implementation {
 public:
  Implementation() = default;
  Implementation(const Implementation&) = delete;
  Implementation& operator=(const Implementation&) = delete;
  virtual ~Implementation() = default;

  virtual WaveResult run(const WaveOperands& operands) = 0;
};

namespace {

constexpr std::string_view kUnequalCopiesNote =
    "the copies of A or B in the groups of 16 lanes differ; what silicon does then is unknown, and each output takes "
    "the copies of its own group";

/// Throws Error unless the operands are the instruction's.
class OperandCheck {
 public:
  explicit OperandCheck(const Operation& op) : op_(op) {
    for (const Operand operand : kAllOperands)
      words_[static_cast<std::size_t>(operand)] = op.register_count(operand) * op.instruction->wave;
  }

  void operator()(const WaveOperands& operands) const {
    for (const Operand operand : kAllOperands) {
      const Registers& registers = operands[operand];
      const std::size_t words = words_[static_cast<std::size_t>(operand)];
      const bool optional = words == 0 || is_accumulator(operand);
      const bool fits =
          registers.present() ? registers.words.size() == words && registers.lanes == op_.instruction->wave : optional;
      if (!fits) check_registers(op_, operand, registers);
    }
  }

 private:
  Operation op_;
  std::array<std::size_t, kAllOperands.size()> words_{};
};

/// Some rows of A or columns of B in one block, and where their codes come from.
struct Source {
  Panel panel;
  int count;
  std::vector<RegisterMap> codes;  ///< For each copy.
  RegisterMap index;
  RegisterMap scales;
};

/// The registers that an operand's panels were last made from. A kernel's next instruction often has one in common.
struct Decoded {
  std::vector<std::uint32_t> words;
  int copy = -1;

  /// Returns false if they are the same.
  bool replace(const std::uint32_t* registers, int wanted) {
    if (std::exchange(copy, wanted) == wanted && std::equal(words.begin(), words.end(), registers)) return false;
    std::copy_n(registers, words.size(), words.begin());
    return true;
  }
};

/// The outputs that one source of A and one of B give.
struct Tile {
  std::size_t a;
  std::size_t b;
  RegisterMap c;
  RegisterMap d;
};

class RealExecutor : public WaveExecutor::Implementation {
 public:
  RealExecutor(const Datapath& datapath, Path path)
      : datapath_(datapath),
        engine_(datapath_, path),
        folds_(engine_.can_fold() && datapath.operation.instruction->n == kTileRows &&
               datapath.operation.instruction->m % kTileRows == 0),
        check_(datapath.operation),
        accumulators_(*datapath.operation.instruction->c, engine_.tile_size()),
        d_registers_(datapath.operation.register_count(Operand::kD)) {
    const Operation& op = datapath.operation;
    const Instruction& i = *op.instruction;
    const Layout c = layout_of(op, Operand::kC);
    const Layout d = layout_of(op, Operand::kD);
    a_decoded_.words.resize(static_cast<std::size_t>(op.register_count(Operand::kA)) * i.wave);
    b_decoded_.words.resize(static_cast<std::size_t>(op.register_count(Operand::kB)) * i.wave);
    add_sources(Operand::kA, i.m, a_sources_);
    add_sources(Operand::kB, i.n, b_sources_);
    const std::size_t a_per_block = a_sources_.size() / i.blocks;
    const std::size_t b_per_block = b_sources_.size() / i.blocks;
    for (std::size_t a = 0; a < a_sources_.size(); ++a) {
      const std::size_t block = a / a_per_block;
      for (std::size_t b = block * b_per_block; b < (block + 1) * b_per_block; ++b) {
        const Element corner{static_cast<int>(block), static_cast<int>(a % a_per_block) * kTileRows,
                             static_cast<int>(b % b_per_block) * engine_.tile_cols()};
        const MapRegion region{.corner = corner,
                               .lines = b_sources_[b].count,
                               .depth = a_sources_[a].count,
                               .stride = engine_.tile_cols(),
                               .folded = folds_};
        tiles_.push_back({a, b, RegisterMap(c, region, i.wave), RegisterMap(d, region, i.wave)});
      }
    }
  }

  WaveResult run(const WaveOperands& operands) override {
    check_(operands);
    const DefaultFloatEnvironment environment;
    const Instruction& i = *datapath_.operation.instruction;
    const Registers& before = i.sparse ? operands.c : operands.d_before;
    WaveResult result{before.present() ? before : Registers::zeros(d_registers_, i.wave), datapath_.operation.evidence};
    const auto words = [](const Registers& registers) {
      return registers.present() ? registers.words.data() : nullptr;
    };
    result.copies = run_in_place({words(operands.a), words(operands.b), words(operands.c), words(operands.index),
                                  words(operands.scale_a), words(operands.scale_b), result.d.words.data()},
                                 result.evidence);
    return result;
  }

  Copies run_in_place(const RegisterPointers& registers, Evidence& evidence) {
    const Instruction& i = *datapath_.operation.instruction;
    const Copies copies = compare_copies(datapath_.operation, registers.a, registers.b);
    if (copies == Copies::kEqual) {
      run_tiles(registers, 0, registers.d);
    } else {
      copies == Copies::kReordered ? evidence.limit_to_published() : evidence.assume_all(kUnequalCopiesNote);
      Registers d{i.wave, {registers.d, registers.d + static_cast<std::ptrdiff_t>(d_registers_) * i.wave}};
      Registers from_copy = d;
      for (int copy = 0; copy < std::ssize(a_sources_.front().codes); ++copy) {
        run_tiles(registers, copy, from_copy.words.data());
        for (int reg = 0; reg < d_registers_; ++reg)
          std::copy_n(&from_copy.at(reg, 16 * copy), 16, &d.at(reg, 16 * copy));
      }
      std::ranges::copy(d.words, registers.d);
    }
    if (i.sparse && !std::ranges::all_of(a_sources_, positions_ascend_in)) grade_unordered_index(i, evidence);
    return copies;
  }

 private:
  static bool positions_ascend_in(const Source& source) {
    const auto* const index = reinterpret_cast<const std::byte*>(source.panel.index.words());
    return positions_ascend({&kU32, index, source.count, source.panel.depth, 1, kTileRows});
  }

  void add_sources(Operand operand, int lines, std::vector<Source>& sources) const {
    const Operation& op = datapath_.operation;
    const Instruction& i = *op.instruction;
    const bool is_a = operand == Operand::kA;
    const Layout layout = layout_of(op, operand);
    const int width = is_a ? kTileRows : engine_.tile_cols();
    for (int block = 0; block < i.blocks; ++block) {
      for (int first = 0; first < lines; first += width) {
        Source source{.panel = engine_.make_panel(operand, is_a, i.products()),
                      .count = std::min(width, lines - first)};
        Panel& panel = source.panel;
        panel.folded = folds_;
        MapRegion region{.corner = {block, is_a ? first : 0, is_a ? 0 : first},
                         .lines_are_rows = is_a,
                         .lines = source.count,
                         .depth = panel.depth,
                         .stride = panel.lines};
        for (int copy = 0; copy < layout.copies(); ++copy) source.codes.emplace_back(layout, region, i.wave, copy);
        if (!panel.index.empty()) source.index = RegisterMap(layout_of(op, Operand::kIndex), region, i.wave);
        if (i.scaled()) {
          region.depth /= i.scale_block;
          source.scales = RegisterMap(layout_of(op, is_a ? Operand::kScaleA : Operand::kScaleB), region, i.wave);
        }
        sources.push_back(std::move(source));
      }
    }
  }

  void run_tiles(const RegisterPointers& operands, int copy, std::uint32_t* d) {
    const auto load = [&](std::vector<Source>& sources, const std::uint32_t* codes, const std::uint32_t* scales,
                          Decoded& last) {
      const bool is_plain = scales == nullptr && operands.index == nullptr;
      if (is_plain && !last.replace(codes, copy)) return;
      for (Source& source : sources) {
        source.codes[copy].read(codes, source.panel.codes);
        if (operands.index != nullptr) source.index.read(operands.index, source.panel.index);
        if (scales != nullptr) source.scales.read(scales, source.panel.scales);
        source.panel.decoded_forms = 0;
      }
    };
    load(a_sources_, operands.a, operands.scale_a, a_decoded_);
    load(b_sources_, operands.b, operands.scale_b, b_decoded_);
    for (const Tile& tile : tiles_) {
      if (operands.c != nullptr) {
        tile.c.read(operands.c, accumulators_);
      } else {
        accumulators_.fill_with_zeros();
      }
      Source& a = a_sources_[tile.a];
      Source& b = b_sources_[tile.b];
      engine_.accumulate(a.panel, b.panel, a.count, b.count, accumulators_, 0);
      tile.d.write(accumulators_, d);
    }
  }

  Datapath datapath_;
  TileEngine engine_;
  bool folds_;
  OperandCheck check_;
  CodeArray accumulators_;
  int d_registers_;
  std::vector<Source> a_sources_;
  std::vector<Source> b_sources_;
  Decoded a_decoded_;
  Decoded b_decoded_;
  std::vector<Tile> tiles_;
};

/// Runs the real instructions of a recipe on the registers that IREE's lowering gives them.
class VirtualExecutor : public WaveExecutor::Implementation {
 public:
  VirtualExecutor(const Datapath& datapath, Path path)
      : op_(datapath.operation), check_(op_), real_({real_operation_of(op_), datapath.arithmetic}, path) {}

  WaveResult run(const WaveOperands& operands) override {
    check_(operands);
    Registers d = Registers::zeros(op_.register_count(Operand::kD), op_.instruction->wave);
    Registers sums = lower_accumulator(op_, operands.c.present() ? operands.c : d);
    for (int step = 0; step < op_.instruction->recipe->count; ++step) {
      WaveOperands lowered = lower_inputs(op_, step, operands.a, operands.b);
      lowered.c = std::move(sums);
      sums = real_.run(lowered).d;
    }
    if (sums.count() == d.count()) return {std::move(sums), op_.evidence};
    for (int reg = 0; reg < d.count(); ++reg) {
      for (int lane = 0; lane < d.lanes; ++lane) {
        d.at(reg, lane) = static_cast<std::uint32_t>(
            add_codes(*op_.instruction->d, sums.at(2 * reg, lane), sums.at(2 * reg + 1, lane)));
      }
    }
    return {std::move(d), op_.evidence};
  }

 private:
  Operation op_;
  OperandCheck check_;
  RealExecutor real_;
};

}  // namespace

WaveExecutor::WaveExecutor(const Datapath& datapath, Path path) {
  if (datapath.operation.instruction->is_virtual()) {
    implementation_ = std::make_unique<VirtualExecutor>(datapath, path);
  } else {
    implementation_ = std::make_unique<RealExecutor>(datapath, path);
  }
}

WaveExecutor::WaveExecutor(WaveExecutor&&) noexcept = default;
WaveExecutor& WaveExecutor::operator=(WaveExecutor&&) noexcept = default;
WaveExecutor::~WaveExecutor() = default;

WaveResult WaveExecutor::run(const WaveOperands& operands) { return implementation_->run(operands); }

Copies WaveExecutor::run_in_place(const RegisterPointers& registers, Evidence& evidence) {
  return static_cast<RealExecutor&>(*implementation_).run_in_place(registers, evidence);
}

WaveResult execute(const Datapath& datapath, const WaveOperands& operands, Path path) {
  return WaveExecutor(datapath, path).run(operands);
}

}  // namespace wavemma
