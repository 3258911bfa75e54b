// The tensor data mover of gfx125x, which copies a tile of up to five dimensions between global memory and LDS.
#include "wavemma/sim/launch/instructions/transfer.h"
#include "wavemma/sim/launch/machine/workgroup.h"

namespace wavemma::engine {
namespace {

/// The descriptor's four groups of SGPRs, as section 10.11.4 of the CDNA5 guide has them. Sizes count elements.
struct TensorDescriptor {
  TensorDescriptor(const Wave& wave, const Args& args) {
    const auto field = [&](int group, int first, int count) {
      const Arg& arg = args.s[group];
      const auto word = [&](int i) -> std::uint64_t { return i < int{arg.words} ? wave.scalar(arg.reg + i) : 0; };
      return (word(first / 32) | word(first / 32 + 1) << 32) >> first % 32 & low_bits(count);
    };
    is_valid = field(0, 0, 2) != 0;
    lds_address = field(0, 32, 32);
    global_address = field(0, 64, 57);
    element_bytes = 1 << field(1, 16, 2);
    if (field(1, 18, 1) != 0) barrier_address = 8 * field(1, 32, 16);
    if (field(1, 20, 1) != 0) {
      pad_interval = 8 << field(1, 22, 3);
      pad_bytes = 4 * (field(1, 25, 7) + 1);
    }
    tensor = {field(1, 48, 32), field(1, 80, 32), field(2, 0, 32), field(2, 32, 32), field(3, 48, 32)};
    tile = {field(1, 112, 16), field(1, 128, 16), field(1, 144, 16), field(2, 112, 16), field(3, 80, 16)};
    strides = {1, field(1, 160, 48), field(1, 208, 48), field(2, 64, 48), field(3, 0, 48)};
    if (field(0, 31, 1) != 0) {
      const int bits = field(0, 30, 1) != 0 ? 32 : 16;
      gathered_rows.emplace();
      for (int i = 0; std::cmp_less(i, tile[1]) && i * bits < 256; ++i)
        gathered_rows->push_back(field(2 + i * bits / 128, i * bits % 128, bits));
    } else if (field(1, 19, 1) != 0) {
      iterations = std::exchange(tile[3], 0) + 1;
      lds_step = tensor[3];
      global_step = strides[3];
      tile[4] = 0;
    }
  }

  bool is_valid;
  std::uint64_t lds_address;
  std::uint64_t global_address;  ///< Of the tile. `tensor` counts from there too.
  std::uint64_t element_bytes;
  std::optional<std::uint64_t> barrier_address;
  std::uint64_t pad_interval = 0;
  std::uint64_t pad_bytes = 0;
  std::array<std::uint64_t, 5> tensor{};
  std::array<std::uint64_t, 5> tile{};  ///< 0 for a dimension that is not used.
  std::array<std::uint64_t, 5> strides{};
  std::optional<std::vector<std::uint64_t>> gathered_rows;
  std::uint64_t iterations = 1;
  std::uint64_t lds_step = 0;
  std::uint64_t global_step = 0;
};

/// Collects pieces of rows, a lane for each, and copies them when it has a wave's worth.
class TileCopy {
 public:
  TileCopy(Wave& wave, bool stores) : wave_(wave), stores_(stores) {}

  /// Outside the tensor, a load gives zeros and a store is dropped.
  void add(std::uint64_t global, std::uint64_t lds, int bytes, bool is_inside) {
    if (stores_ && !is_inside) return;
    if (count_ == wave_.lanes || bytes != in_lds_.bytes) flush();
    in_global_.bytes = in_lds_.bytes = bytes;
    in_global_.addresses[count_] = global;
    in_lds_.addresses[count_] = static_cast<Word>(lds);
    in_global_.lanes |= LaneMask{is_inside} << count_;
    in_lds_.lanes |= LaneMask{1} << count_++;
  }

  void flush() {
    if (std::exchange(count_, 0) == 0) return;
    Access& from = stores_ ? in_lds_ : in_global_;
    Access& to = stores_ ? in_global_ : in_lds_;
    LanePayloads data{};
    locate(from);
    read_located(wave_, from, from.lanes, data);
    to.data = StoredData::in(data);
    to.may_overlap = true;
    locate(to);
    store(wave_, to, stores_ ? 0 : to.lanes);

    from.lanes = to.lanes = 0;
    from.doubted.clear();
  }

 private:
  void locate(Access& access) {
    &access == &in_lds_ ? wave_.group->lds.locate(wave_, Queue::kTensor, access)
                        : wave_.worker->global.locate(wave_, access);
  }

  Wave& wave_;
  bool stores_;
  Access in_global_{stores_ ? Use::kWrite : Use::kRead, 0, 0};
  Access in_lds_{stores_ ? Use::kRead : Use::kWrite, 0, 0};
  int count_ = 0;
};

void copy_tile(Wave& wave, const TensorDescriptor& d, bool stores, std::uint64_t global, std::uint64_t lds) {
  TileCopy copy(wave, stores);
  const std::uint64_t row_bytes = d.tile[0] * d.element_bytes;
  std::uint64_t copied = 0;
  const auto copy_row = [&](std::uint64_t first_element, bool is_inside) {
    const std::uint64_t valid = is_inside ? std::min(d.tile[0], d.tensor[0]) * d.element_bytes : 0;
    const int piece = 1 << std::countr_zero(kMaxAccessBytes | row_bytes | valid | d.pad_interval | d.pad_bytes | lds);
    for (std::uint64_t at = 0; at < row_bytes; at += piece, copied += piece) {
      const std::uint64_t padding = d.pad_interval == 0 || stores ? 0 : copied / d.pad_interval * d.pad_bytes;
      copy.add(global + first_element * d.element_bytes + at, lds + copied + padding, piece, at < valid);
    }
    if (std::cmp_greater(copied, 2 * wave.rules().memory.lds_bytes))
      wave.fail(FindingKind::kOutOfBounds, "the tensor descriptor's tile is far larger than LDS");
  };
  if (d.gathered_rows) {
    for (const std::uint64_t row : *d.gathered_rows) copy_row(row * d.strides[1], row < d.tensor[1]);
    return copy.flush();
  }
  std::uint64_t rows = row_bytes == 0 ? 0 : 1;
  for (const std::uint64_t size : std::span(d.tile).subspan(1)) rows *= std::max<std::uint64_t>(size, 1);
  for (std::uint64_t row = 0; row < rows; ++row) {
    std::uint64_t first_element = 0;
    bool is_inside = true;
    for (std::uint64_t axis = 1, rest = row; axis < d.tile.size(); ++axis) {
      if (d.tile[axis] == 0) continue;
      const std::uint64_t index = std::exchange(rest, rest / d.tile[axis]) % d.tile[axis];
      first_element += index * d.strides[axis];
      is_inside = is_inside && index < d.tensor[axis];
    }
    copy_row(first_element, is_inside);
  }
  copy.flush();
}

}  // namespace

void add_tensor_moves(InstructionTable& table) {
  table.add("tensor_load_to_lds tensor_store_from_lds", [](Decoding& in) {
    in.op.category = InstructionClass::kVectorMemory;
    std::ignore = read_cache_policy(in.statement);
    for (std::size_t group = 0; in.operands_left() != 0 && group < 4; ++group) in.op.args.s[group] = in.take();
    in.op.run = [stores = in.named("store")](Wave& wave, const Args& args) {
      wave.issue(Queue::kTensor);
      const TensorDescriptor d(wave, args);
      if (!d.is_valid) return;
      for (std::uint64_t i = 0; i < d.iterations; ++i)
        copy_tile(wave, d, stores, d.global_address + i * d.global_step * d.element_bytes,
                  d.lds_address + i * d.lds_step * d.element_bytes);
      if (d.barrier_address) wave.group->lds.arrive(wave, *d.barrier_address, 1, Queue::kTensor, 0);
    };
  });
}

}  // namespace wavemma::engine
