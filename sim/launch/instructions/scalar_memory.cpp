// Scalar loads, and CDNA's scalar stores and atomics.
#include <cstring>

#include "wavemma/sim/launch/instructions/transfer.h"
#include "wavemma/sim/launch/machine/workgroup.h"
#include "wavemma/sim/launch/memory/buffer_resource.h"

namespace wavemma::engine {
namespace {

/// The sources are the base or a buffer's resource, and an offset.
struct ScalarAddressing {
  bool coherent;
  int bytes;
  int scale;
  std::int64_t offset;

  struct Range {
    std::uint64_t address;
    int bytes;  ///< Those within the buffer.
  };

  /// The low bits of each part of an address are ignored.
  [[nodiscard]] Range point(Wave& wave, const Args& args) const {
    const Arg& own = args.s[1];
    const std::uint64_t alignment = std::min(bytes, 4);
    const std::uint64_t distance =
        ((own.is_register() ? wave.read(own) * scale : own.value) & -alignment) + (offset & -alignment);
    if (args.s[0].words != 4) return {(wave.read(args.s[0]) & -alignment) + distance, bytes};
    const BufferResource resource(wave.rules().memory, std::span<const Word, 4>(&wave.scalar(args.s[0].reg), 4), false,
                                  0);
    const std::uint64_t left = resource.scalar_bytes() - std::min(resource.scalar_bytes(), distance);
    return {(resource.base + distance) & -alignment,
            static_cast<int>(std::min<std::uint64_t>(bytes, left) & -alignment)};
  }
};

ScalarAddressing take_scalar_address(Decoding& in, int bytes) {
  in.op.category = InstructionClass::kScalarMemory;
  in.op.queue = Queue::kScalar;
  in.op.args.s[0] = in.take();
  in.op.args.s[1] = in.take();
  return {read_cache_policy(in.statement), bytes, in.statement.has("scale_offset") ? bytes : 1,
          in.statement.number("offset")};
}

void bind_scalar_load(Decoding& in) {
  const Payload payload = payload_of(in.statement.mnemonic);
  in.op.args.d[0] = in.take();
  in.op.run = [payload, addressing = take_scalar_address(in, payload.bytes)](Wave& wave, const Args& args) {
    const auto [address, bytes] = addressing.point(wave, args);
    std::array<std::byte, 64> data{};
    const std::uint64_t doubted =
        bytes == 0 ? 0
                   : wave.worker->global.read_uniform(wave, address, std::span(data).first(bytes), addressing.coherent);
    const Arg& result = args.d[0];
    wave.issue(Queue::kScalar, result);
    if (!result.is_register()) return;
    const auto fill = [&](bool second) {
      std::array<std::byte, 64> given = data;
      if (second) for_each_lane(doubted, [&](int i) { given[i] ^= Doubts::kChange; });
      Word& first = wave.scalar(result.reg);
      std::memcpy(&first, given.data(), sizeof(Word) * result.words);
      if (payload.is_signed) first = static_cast<Word>(sign_extended(first, 8 * payload.bytes));
    };
    doubted == 0 ? fill(false) : wave.doubts.load(wave, result, fill);
  };
}

/// An access by lane 0 alone, whatever EXEC says.
void locate_scalar(Wave& wave, const Args& args, const ScalarAddressing& addressing, Access& access) {
  const auto [address, bytes] = addressing.point(wave, args);
  access.addresses[0] = address;
  access.lanes = bytes == access.bytes ? 1 : 0;
  access.coherent = addressing.coherent;
  wave.worker->global.locate(wave, access);
}

void bind_scalar_store(Decoding& in) {
  const int bytes = payload_of(in.statement.mnemonic).bytes;
  in.op.args.s[2] = in.take();
  in.op.run = [bytes, addressing = take_scalar_address(in, bytes)](Wave& wave, const Args& args) {
    Access access(Use::kWrite, bytes, 0);
    access.data = {&wave.scalar(args.s[2].reg), 0, 1};
    locate_scalar(wave, args, addressing, access);
    store(wave, access, 0);
    wave.issue(Queue::kScalar);
  };
}

void bind_scalar_atomic(Decoding& in) {
  const std::string_view mnemonic = in.statement.mnemonic;
  const AtomicOperation operation = atomic_operation(mnemonic.substr(mnemonic.find("atomic_") + 7));
  const int words = operation.bytes / 4;
  const Arg data = in.op.args.s[2] = in.take();
  if (asks_for_old_value(in.statement)) in.op.args.d[0] = registers_of(data, 0, words);
  in.op.run = [=, addressing = take_scalar_address(in, operation.bytes)](Wave& wave, const Args& args) {
    Access access(Use::kAtomic, operation.bytes, 0);
    access.returns = args.d[0].is_present();
    locate_scalar(wave, args, addressing, access);
    update(wave, access, operation, data, registers_of(data, words, words), args.d[0], false);
    wave.issue(Queue::kScalar, args.d[0]);
  };
}

}  // namespace

void add_scalar_memory(InstructionTable& table) {
  table.add("s_{buffer_,}load_{dword,dwordx2,dwordx4,dwordx8,dwordx16,u8,i8,u16,i16,b32,b64,b96,b128,b256,b512}",
            bind_scalar_load);
  table.add("s_{buffer_,}store_{dword,dwordx2,dwordx4}", bind_scalar_store);
  table.add("s_{buffer_,}atomic_{swap,cmpswap,add,sub,smin,umin,smax,umax,and,or,xor,inc,dec}{,_x2}",
            bind_scalar_atomic);
}

}  // namespace wavemma::engine
