// Global, flat, scratch and buffer instructions, and the copies between those and LDS.
#include <cstring>
#include <deque>

#include "wavemma/sim/launch/instructions/addressing.h"
#include "wavemma/sim/launch/instructions/transfer.h"
#include "wavemma/sim/launch/machine/workgroup.h"

namespace wavemma::engine {
namespace {

using AddressKind = Addressing::Kind;

/// A buffer instruction names its data first; the others name it after the address.
Addressing take_memory_operands(Decoding& in, const Payload& payload, bool has_result, bool has_data) {
  const Addressing addressing(in, payload.bytes);
  Args& args = in.op.args;
  in.op.category = InstructionClass::kVectorMemory;
  in.op.queue = has_result || in.set.memory.stores_count_as_loads ? Queue::kLoad : Queue::kStore;
  const bool is_buffer = addressing.kind == AddressKind::kBuffer;
  const Arg first = has_result || (is_buffer && has_data) ? in.take(Field::kDst) : Arg{};
  if (has_result)
    args.d[0] = load_result(in, registers_of(first, 0, std::min<int>(first.words, (payload.bytes + 3) / 4)), payload);
  args.s[kLaneAddress] = in.take(Field::kSrc0);
  if (has_data) args.s[kStoredData] = store_source(is_buffer ? first : in.take(Field::kSrc1), payload);
  if (in.operands_left() != 0) args.s[kScalarBase] = in.take();
  if (is_buffer) args.s[kScalarOffset] = typed(in.take(), Type::kU32);
  return addressing;
}

/// A flat instruction counts in two queues. Each lane's result comes by the one of its memory.
void issue_access(Wave& wave, const Addressing& addressing) {
  wave.issue(wave.op->queue);
  if (addressing.kind == AddressKind::kFlat) wave.issue(Queue::kLds);
}

void expect_result(Wave& wave, const Arg& result, LaneMask in_lds) {
  wave.counters.expect(Queue::kLoad, result, wave.exec() & ~in_lds, *wave.op);
  wave.counters.expect(Queue::kLds, result, in_lds, *wave.op);
}

/// Calls move(access, its first word) for an access that has its addresses: once, or for each word.
void for_each_part(Wave& wave, const Args& args, const Addressing& addressing, Use use, int bytes, const auto& move) {
  if (Access whole(use, bytes, wave.exec()); addressing.point(wave, args, whole)) return move(whole, 0);
  // All addresses come first, since a result may replace them.
  std::deque<Access> words;
  for (int word = 0; word < bytes / 4; ++word)
    addressing.point(wave, args, words.emplace_back(use, 4, wave.exec()), 4 * word);
  for (int word = 0; word < bytes / 4; ++word) move(words[word], word);
}

/// Copies the active lanes' bytes to LDS. `lds_bytes` may be more than were read, and they are then extended.
void load_to_lds(Wave& wave, const Args& args, const Addressing& addressing, const Payload& payload, int lds_bytes,
                 Queue queue, const auto& lds_address) {
  wave.issue(queue);
  LanePayloads data;  // NOLINT(*-member-init)
  for_each_part(wave, args, addressing, Use::kRead, payload.bytes, [&](Access& access, int word) {
    addressing.locate(wave, access);
    if (access.bytes == payload.bytes) return read_located(wave, access, wave.exec(), data);
    for_each_lane(wave.exec(), [&](int lane) { std::memcpy(&data[lane][word], access.pointers[lane], 4); });
  });
  Access target(Use::kWrite, lds_bytes, wave.exec());
  target.data = StoredData::in(data);
  for_each_lane(target.lanes, [&](int lane) {
    target.addresses[lane] = static_cast<Word>(lds_address(lane) + addressing.offset);
    if (payload.bytes < lds_bytes)
      data[lane][0] = static_cast<Word>(payload.is_signed ? sign_extended(data[lane][0], 8 * payload.bytes)
                                                          : data[lane][0] & low_bits(8 * payload.bytes));
  });
  wave.group->lds.locate(wave, queue, target);
  store(wave, target, target.lanes);
}

/// M0 has the address of lane 0's data. Three words take the room of four.
void bind_direct_load(Decoding& in) {
  const Payload payload = payload_of(in.statement.mnemonic);
  const Addressing addressing = take_memory_operands(in, payload, false, false);
  const int bytes = std::max(payload.bytes, 4);
  in.op.args.s[kLdsAddress] = scalar_register(kM0);
  in.facts.narrowest_lds_write = std::min(in.facts.narrowest_lds_write, bytes & -bytes);
  in.op.run = [=](Wave& wave, const Args& args) {
    load_to_lds(wave, args, addressing, payload, bytes, Queue::kLoad,
                [&](int lane) { return (wave.scalar(kM0) & 0x3ffff) + lane * (bytes == 4 ? 4 : 16); });
  };
}

/// Each workgroup of a cluster asks for its own copy of a multicast, so that differs from a plain load only in speed.
void bind_async_load(Decoding& in) {
  const Payload payload = payload_of(in.statement.mnemonic);
  in.op.args.s[kLdsAddress] = in.take(Field::kDst);
  in.facts.narrowest_lds_write = std::min(in.facts.narrowest_lds_write, payload.bytes);
  in.op.run = [payload, addressing = take_memory_operands(in, payload, false, false)](Wave& wave, const Args& args) {
    // A masked lane reads nothing either.
    const Word* const addresses = wave.vector(args.s[kLdsAddress].reg);
    const LaneMask exec = wave.exec();
    LaneMask kept = 0;
    for_each_lane(exec, [&](int lane) {
      kept |= LaneMask{!Lds::masks_lane(static_cast<Word>(addresses[lane] + addressing.offset))} << lane;
    });
    const Arg mask = scalar_register(kExec, wave.lanes / 32);
    wave.write(mask, wave.lanes_accessed = kept);
    load_to_lds(wave, args, addressing, payload, payload.bytes, Queue::kAsyncLoad,
                [&](int lane) { return addresses[lane]; });
    wave.write(mask, exec);
  };
}

void bind_async_store(Decoding& in) {
  const Payload payload = payload_of(in.statement.mnemonic);
  const Addressing addressing = take_memory_operands(in, {.bytes = payload.bytes}, false, true);
  in.op.args.s[kLdsAddress] = store_source(std::exchange(in.op.args.s[kStoredData], {}), {});
  in.op.run = [=](Wave& wave, const Args& args) {
    wave.issue(Queue::kAsyncStore);
    Access source(Use::kRead, payload.bytes, wave.exec());
    for_each_lane(wave.exec(), [&](int lane) {
      source.addresses[lane] = static_cast<Word>(wave.read(args.s[kLdsAddress], lane) + addressing.offset);
      if (Lds::masks_lane(static_cast<Word>(source.addresses[lane]))) source.lanes &= ~(LaneMask{1} << lane);
    });
    wave.group->lds.locate(wave, Queue::kAsyncStore, source);
    LanePayloads data;  // NOLINT(*-member-init)
    read_located(wave, source, source.lanes, data);
    Access target(Use::kWrite, payload.bytes, source.lanes);
    target.data = StoredData::in(data);
    addressing.point(wave, args, target);
    store(wave, target, addressing.locate(wave, target));
  };
}

void bind_load(Decoding& in) {
  if (in.statement.has("lds")) return bind_direct_load(in);
  const Payload payload = payload_of(in.statement.mnemonic);
  in.op.run = [payload, addressing = take_memory_operands(in, payload, true, false)](Wave& wave, const Args& args) {
    issue_access(wave, addressing);
    LaneMask in_lds = 0;
    for_each_part(wave, args, addressing, Use::kRead, payload.bytes, [&](Access& access, int word) {
      in_lds = addressing.locate(wave, access);
      access.bytes == payload.bytes ? load(wave, access, args.d[0], payload)
                                    : load(wave, access, registers_of(args.d[0], word, 1), Payload{});
    });
    expect_result(wave, args.d[0], in_lds);
  };
}

void bind_transposing_load(Decoding& in) {
  const Payload payload = payload_of(in.statement.mnemonic);
  in.op.run = [payload, transposition = transposition_of(in.statement.mnemonic),
               addressing = take_memory_operands(in, payload, true, false)](Wave& wave, const Args& args) {
    wave.issue(Queue::kLoad, args.d[0]);
    Access access(Use::kRead, payload.bytes, transposition_readers(wave, args.d[0], payload.bytes));
    addressing.point(wave, args, access);
    addressing.locate(wave, access);
    load_transposed(wave, access, args.d[0], *transposition);
  };
}

void bind_store(Decoding& in) {
  const Payload payload = payload_of(in.statement.mnemonic);
  in.op.run = [payload, addressing = take_memory_operands(in, payload, false, true)](Wave& wave, const Args& args) {
    issue_access(wave, addressing);
    for_each_part(wave, args, addressing, Use::kWrite, payload.bytes, [&](Access& access, int word) {
      access.data = data_in(wave, registers_of(args.s[kStoredData], word, 1));
      store(wave, access, addressing.locate(wave, access));
    });
  };
}

void bind_atomic(Decoding& in) {
  const std::string_view mnemonic = in.statement.mnemonic;
  const AtomicOperation operation = atomic_operation(mnemonic.substr(mnemonic.find("atomic_") + 7));
  const bool returns = asks_for_old_value(in.statement);
  in.op.run = [=, addressing = take_memory_operands(in, {.bytes = operation.bytes}, returns, true)](Wave& wave,
                                                                                                    const Args& args) {
    issue_access(wave, addressing);
    Access access(Use::kAtomic, operation.bytes, wave.exec());
    access.returns = returns;
    addressing.point(wave, args, access);
    const LaneMask in_lds = addressing.locate(wave, access);
    const int words = operation.bytes / 4;
    const Arg& data = args.s[kStoredData];
    update(wave, access, operation, data, operation.takes_two ? registers_of(data, words, words) : Arg{}, args.d[0],
           wave.rules().memory.atomics_flush_f32 && in_lds == 0);
    expect_result(wave, args.d[0], in_lds);
  };
}

}  // namespace

void add_vector_memory(InstructionTable& table) {
  table.add(
      "{global,flat,scratch,buffer}_load_{ubyte,sbyte,ushort,sshort,dword,dwordx2,dwordx3,dwordx4,u8,i8,u16,i16,b32,"
      "b64,b96,b128} "
      "{global,flat,scratch,buffer}_load_{ubyte,sbyte,short}_d16{,_hi} "
      "{global,flat,scratch,buffer}_load_d16{,_hi}_{u8,i8,b16} "
      "{global_load_monitor,flat_load_monitor,cluster_load}_b{32,64,128}",
      bind_load);
  table.add(
      "{global,flat,scratch,buffer}_store_{byte,short,dword,dwordx2,dwordx3,dwordx4,b8,b16,b32,b64,b96,b128} "
      "{global,flat,scratch,buffer}_store_{byte_d16_hi,short_d16_hi,d16_hi_b8,d16_hi_b16}",
      bind_store);
  table.add(atomic_names("{global,flat,buffer}_atomic_"), bind_atomic);
  table.add("global_load_{tr_b64,tr_b128,tr4_b64,tr6_b96,tr8_b64,tr16_b128}", bind_transposing_load);
  table.add("{global,scratch}_load_lds_{ubyte,sbyte,ushort,sshort,dword,dwordx3,dwordx4}", bind_direct_load);
  table.add("{global,cluster}_load_async_to_lds_b{8,32,64,128}", bind_async_load);
  table.add("global_store_async_from_lds_b{8,32,64,128}", bind_async_store);
}

}  // namespace wavemma::engine
