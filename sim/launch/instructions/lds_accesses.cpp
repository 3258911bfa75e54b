// The DS instructions that address LDS.
#include <algorithm>

#include "wavemma/sim/launch/instructions/transfer.h"
#include "wavemma/sim/launch/machine/workgroup.h"
#include "wavemma/support/text.h"

namespace wavemma::engine {
namespace {

/// Addresses wrap at 32 bits. In the `addtid` forms the address is M0, to which each lane adds its own word.
void set_lds_addresses(Wave& wave, const Arg& address, Word offset, Access& access, const Word* copy = nullptr) {
  std::uint64_t* const to = access.addresses.data();
  if (!address.is_vector()) {
    for (int lane = 0; lane < wave.lanes; ++lane) to[lane] = (wave.read(address) & 0xfffff) + offset + 4 * lane;
    return;
  }
  vectorised([=, from = copy != nullptr ? copy : wave.vector(address.reg), lanes = wave.lanes] {
    for_all_lanes(lanes, [=](std::ptrdiff_t lane) { to[lane] = from[lane] + offset; });
  });
}

struct LdsForm {
  Payload payload;
  int parts;  ///< The `2addr` forms have two, each with its offset.
  std::array<Word, 2> offsets;
};

LdsForm take_lds_operands(Decoding& in, bool has_result, int bytes = 0) {
  Args& args = in.op.args;
  in.op.category = InstructionClass::kLds;
  in.op.queue = Queue::kLds;
  LdsForm form{payload_of(in.statement.mnemonic), 1, {static_cast<Word>(in.statement.number("offset"))}};
  if (bytes != 0) form.payload.bytes = bytes;
  if (in.named("2addr") || in.named("read2") || in.named("write2") || in.named("wrxchg2")) {
    const int unit = form.payload.bytes * (in.named("st64") || in.named("stride64") ? 64 : 1);
    form.parts = 2;
    form.offsets = {static_cast<Word>(in.statement.number("offset0") * unit),
                    static_cast<Word>(in.statement.number("offset1") * unit)};
  }
  if (has_result) args.d[0] = load_result(in, in.take(Field::kDst), form.payload);
  args.s[0] = in.named("addtid") ? scalar_register(kM0) : in.take(Field::kSrc0);
  for (int i = 1; in.operands_left() != 0; ++i) args.s[i] = store_source(in.take(static_cast<Field>(i)), form.payload);
  if (args.s[1].is_present())
    in.facts.narrowest_lds_write = std::min(in.facts.narrowest_lds_write, form.payload.bytes & -form.payload.bytes);
  return form;
}

[[gnu::noinline]] void load_any_part(Wave& wave, const Arg& address, const Word* addresses, Word offset,
                                     const Arg& result, const Payload& payload) {
  Access access(Use::kRead, payload.bytes, wave.exec());
  set_lds_addresses(wave, address, offset, access, addresses);
  wave.group->lds.locate(wave, Queue::kLds, access);
  load(wave, access, result, payload);
}

/// `addresses` has the words of the operand `address`.
void load_part(Wave& wave, const Arg& address, const Word* addresses, Word offset, const Arg& result,
               const Payload& payload) {
  if (wave.exec() == wave.all_lanes() && address.is_vector()) {
    const auto [offsets, base] = wave.group->lds.locate_plain_read(wave, addresses, offset, payload.bytes);
    if (base != nullptr) return load(wave, base, offsets, result, payload);
  }
  load_any_part(wave, address, addresses, offset, result, payload);
}

void bind_lds_load(Decoding& in) {
  const LdsForm form = take_lds_operands(in, true);
  in.op.run = [form](Wave& wave, const Args& args) {
    wave.issue(Queue::kLds, args.d[0]);
    const Word* const addresses = args.s[0].is_vector() ? wave.vector(args.s[0].reg) : nullptr;
    if (form.parts == 1) return load_part(wave, args.s[0], addresses, form.offsets[0], args.d[0], form.payload);
    std::array<Word, kMaxLanes> kept;  // NOLINT(*-member-init): the first result may replace the addresses.
    std::copy_n(addresses, wave.lanes, kept.begin());
    const int words = form.payload.bytes / 4;
    for (const int part : {0, 1})
      load_part(wave, args.s[0], kept.data(), form.offsets[part], registers_of(args.d[0], part * words, words),
                form.payload);
  };
}

void bind_lds_store(Decoding& in) {
  in.op.run = [form = take_lds_operands(in, false)](Wave& wave, const Args& args) {
    wave.issue(Queue::kLds);
    // Of two parts at one address, only the first is stored.
    for (int part = 0; part < (form.offsets[0] == form.offsets[1] ? 1 : form.parts); ++part) {
      Access access(Use::kWrite, form.payload.bytes, wave.exec());
      access.data = data_in(wave, args.s[1 + part]);
      set_lds_addresses(wave, args.s[0], form.offsets[part], access);
      wave.group->lds.locate(wave, Queue::kLds, access);
      store(wave, access, access.lanes);
    }
  };
}

void bind_lds_transposition(Decoding& in) {
  const Transposition* const transposition = transposition_of(in.statement.mnemonic);
  in.op.run = [transposition, form = take_lds_operands(in, true, 4 * in.statement.operands.at(0).words)](
                  Wave& wave, const Args& args) {
    wave.issue(Queue::kLds, args.d[0]);
    Access access(Use::kRead, form.payload.bytes, transposition_readers(wave, args.d[0], form.payload.bytes));
    set_lds_addresses(wave, args.s[0], form.offsets[0], access);
    wave.group->lds.locate(wave, Queue::kLds, access);
    load_transposed(wave, access, args.d[0], *transposition);
  };
}

void bind_lds_atomic(Decoding& in) {
  const bool is_pair = in.named("xchg2") || in.named("2addr");
  const AtomicOperation operation = atomic_operation(
      is_pair ? in.named("b64") ? "swap_b64" : "swap_b32" : replace_all(in.statement.mnemonic.substr(3), "_rtn", ""));
  in.op.run = [operation, form = take_lds_operands(in, in.named("_rtn"), operation.bytes)](Wave& wave,
                                                                                           const Args& args) {
    wave.issue(Queue::kLds, args.d[0]);
    const int words = operation.bytes / 4;
    std::array accesses{Access(Use::kAtomic, operation.bytes, wave.exec()),
                        Access(Use::kAtomic, operation.bytes, wave.exec())};
    for (int part = 0; part < form.parts; ++part)
      set_lds_addresses(wave, args.s[0], form.offsets[part], accesses[part]);
    for (int part = 0; part < form.parts; ++part) {
      wave.group->lds.locate(wave, Queue::kLds, accesses[part]);
      const Arg result = args.d[0].is_present() ? registers_of(args.d[0], part * words, words) : Arg{};
      update(wave, accesses[part], operation, args.s[1 + part], args.s[2], result,
             wave.mode.flushes_inputs(Type::kF32));
    }
  };
}

/// One lane adds or takes the number of active lanes, and all get the old value.
void bind_lds_counter(Decoding& in) {
  in.op.category = InstructionClass::kLds;
  in.op.queue = Queue::kLds;
  in.op.args.d[0] = in.take(Field::kDst);
  in.op.args.s[0] = scalar_register(kM0);
  const AtomicOperation operation = atomic_operation(in.named("append") ? "add" : "sub");
  in.op.run = [operation, offset = in.statement.number("offset")](Wave& wave, const Args& args) {
    wave.issue(Queue::kLds, args.d[0]);
    if (wave.exec() == 0) return;
    const int first = std::countr_zero(wave.exec());
    Access access(Use::kAtomic, 4, LaneMask{1} << first);
    access.addresses[first] = (wave.scalar(kM0) & 0xffff) + offset;
    wave.group->lds.locate(wave, Queue::kLds, access);
    update(wave, access, operation, constant(std::popcount(wave.exec())), {}, args.d[0], false);
    Word* const result = wave.vector(args.d[0].reg);
    for_each_lane(wave.exec(), [&](int lane) { result[lane] = result[first]; });
  };
}

/// The asynchronous form arrives once the wave's asynchronous loads are complete.
void bind_barrier_arrival(Decoding& in) {
  const bool is_async = in.named("async");
  const Queue queue = is_async ? Queue::kAsyncLoad : Queue::kLds;
  in.op.run = [=, form = take_lds_operands(in, !is_async)](Wave& wave, const Args& args) {
    wave.issue(queue, args.d[0]);
    for_each_lane(wave.exec(), [&](int lane) {
      const Word address = wave.read(args.s[0], lane) + form.offsets[0];
      const std::uint64_t old =
          wave.group->lds.arrive(wave, address, is_async ? 1 : wave.read(args.s[1], lane), queue, lane);
      for (int word = 0; word < int{args.d[0].words}; ++word)
        wave.vector(args.d[0].reg + word)[lane] = static_cast<Word>(old >> 32 * word);
    });
  };
}

}  // namespace

void add_lds_accesses(InstructionTable& table) {
  table.add(
      "ds_{read,load}_{u8,i8,u16,i16,b32,b64,b96,b128,addtid_b32} ds_{read,load}_{u8,i8,u16}_d16{,_hi} "
      "ds_read2{,st64}_b{32,64} ds_load_2addr{,_stride64}_b{32,64}",
      bind_lds_load);
  table.add(
      "ds_{write,store}_{b8,b16,b32,b64,b96,b128,addtid_b32,b8_d16_hi,b16_d16_hi} ds_write2{,st64}_b{32,64} "
      "ds_store_2addr{,_stride64}_b{32,64}",
      bind_lds_store);
  table.add("ds_read_b64_tr_b{4,8,16} ds_read_b96_tr_b6 ds_load_{tr4_b64,tr6_b96,tr8_b64,tr16_b128}",
            bind_lds_transposition);
  table.add(atomic_names("ds_") + atomic_names("ds_", "_rtn") +
                "ds_wrxchg2{,st64}_rtn_b{32,64} ds_storexchg_2addr{,_stride64}_rtn_b{32,64}",
            bind_lds_atomic);
  table.add("ds_append ds_consume", bind_lds_counter);
  table.add("ds_atomic_barrier_arrive_rtn_b64 ds_atomic_async_barrier_arrive_b64", bind_barrier_arrival);
}

}  // namespace wavemma::engine
