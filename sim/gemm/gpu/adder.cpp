#include "wavemma/sim/gemm/gpu/adder.h"

#include <algorithm>

#include "wavemma/sim/gemm/epilogue.h"
#include "wavemma/support/bits.h"

namespace wavemma::gpu {
namespace {

/// Of a line's packed factors.
constexpr Index kMostBytesPerSlot = 17;

/// Each side fills whole quads.
double packed_lines(Index products, Index rows, Index cols) {
  return static_cast<double>(products * (rows + cols + 6));
}

}  // namespace

Adder::Adder(Queue& queue, const Datapath& datapath, const Plan& plan, const GemmOptions& options)
    : queue_(queue),
      datapath_(datapath),
      instruction_(*datapath.operation.instruction),
      plan_(plan),
      options_(options),
      formats_(queue),
      fault_(allocate_buffer<std::uint32_t>(queue, 1)),
      form_(options.path == Path::kScalar ? FastForm() : fast_form(datapath, plan.has_ascending_positions)) {
  queue_.clear(fault_.get(), sizeof(std::uint32_t));
}

double Adder::bytes_needed(Index products, Index rows, Index cols) const {
  const double outputs = static_cast<double>(products) * static_cast<double>(rows * cols);
  const double lines = packed_lines(products, rows, cols);
  const std::vector<Part>& parts = plan_.parts_by_row_class.front();
  const bool is_one_chain = parts.size() == 1 && parts.front().size() == 1 && !plan_.float_scales;
  const int live_sums = is_one_chain ? 2 : 4 + bits_for(std::ssize(parts));
  const Index slots = std::min(std::ssize(parts.front().front().a_k) * form_.spread, slots_at_a_time(lines));
  return outputs * (live_sums * std::max(instruction_.c->storage_bytes(), 4) + 4) +
         lines * static_cast<double>((slots + form_.slab_slots) * kMostBytesPerSlot);
}

void Adder::compute(const Outputs& outputs, Index row_class, ElementJob destination, const Format& d_format) {
  outputs_ = outputs;
  const Sum sum = plan_.walk(*this, row_class);
  ElementJob& job = destination;
  job.kind = ElementJob::Kind::kFinish;
  job.outputs = outputs_;
  job.x = view_of(sum);
  job.fault = fault_.get();
  job.epilogue = epilogue_rule(options_.epilogue, *sum.format, d_format, plan_.operands.c.format);
  for (const Format** format :
       {&job.epilogue.sum_format, &job.epilogue.working, &job.epilogue.c_format, &job.epilogue.d_format})
    *format = formats_(*format);
  job.reads_c = job.epilogue.c_format != nullptr;
  queue_.apply(job);
}

std::uint32_t Adder::fault() const {
  std::uint32_t fault = 0;
  queue_.download(&fault, sizeof fault, fault_.get(), sizeof fault, 1);
  return fault;
}

Adder::Sum Adder::start(Index part) {
  const ElementJob job{
      .kind = ElementJob::Kind::kStart,
      .reads_c = part == 0 && plan_.operands.c.present() && options_.epilogue.c_entry == CEntry::kFirst,
      .empty = plan_.float_scales ? plan_.float_scales->empty_total() : 0};
  const Format& format = plan_.float_scales ? kF32 : *instruction_.c;
  return job.reads_c || job.empty != 0 ? apply(job, format) : Sum{{}, &format};
}

void Adder::add(Sum& sum, Sum more) {
  sum = apply({.kind = ElementJob::Kind::kAdd, .x = view_of(sum), .y = view_of(more)}, working_format(*sum.format));
}

void Adder::promote(Sum& total, Sum sum, Index k) {
  const FloatScales& scales = *plan_.float_scales;
  total = apply({.kind = ElementJob::Kind::kPromote,
                 .x = view_of(total),
                 .y = view_of(sum),
                 .scale_rule = scales.rule,
                 .scale_a = {scales.a.block_rows, k / scales.a.block_cols},
                 .scale_b = {scales.b.block_rows, k / scales.b.block_cols}},
                kF32);
}

void Adder::round(Sum& sum, const Format& format) {
  sum = apply({.kind = ElementJob::Kind::kRound, .x = view_of(sum), .format = formats_(&format)}, kF32);
}

void Adder::run(const Stretch& stretch, Sum& sum) {
  const Lists& lists = lists_of(stretch.pass);
  const Index per_tile = plan_.tile_products / datapath_.products();
  const double lines = packed_lines(outputs_.product_count, outputs_.row_count, outputs_.col_count);
  const Index piece = slots_at_a_time(lines) / (datapath_.products() * form_.spread);
  const Index end = stretch.end_tile * per_tile;
  for (Index first = stretch.first_tile * per_tile; first < end; first += piece) {
    const bool is_last = first + piece >= end;
    run_instructions(lists, first, is_last ? end : first + piece, is_last ? *datapath_.d : *instruction_.c, sum);
  }
}

Index Adder::slots_at_a_time(double lines) const {
  return static_cast<Index>(std::clamp(budget_ / 32 / lines, 0x1p10, 0x1p16));
}

void Adder::run_instructions(const Lists& lists, Index first, Index end, const Format& format, Sum& sum) {
  const Operation& op = datapath_.operation;
  const Index first_product = first * datapath_.products();
  Sum out = new_sum(format);
  RunJob job{
      .outputs = outputs_,
      .in = view_of(sum),
      .out = view_of(out),
      .rules = step_rules(datapath_),
      .a = formats_(op.a),
      .b = formats_(op.b),
      .scale_a = formats_(op.scale_a),
      .scale_b = formats_(op.scale_b),
      .scale_block = instruction_.scale_block,
      .products = datapath_.products(),
      .step_length = datapath_.step_length(),
      .instructions = static_cast<int>(end - first),
      .sparse = instruction_.sparse,
      .a_k = lists.a_k.get() + first_product,
      .b_k = lists.b_k.get() + first_product * (instruction_.sparse ? 2 : 1),
      .scale_blocks = lists.scale_blocks.get() + (instruction_.scaled() ? first_product / instruction_.scale_block : 0),
      .form = form_,
      .fault = fault_.get()};
  job.rules.d = &format;
  for (const Format** rule : {&job.rules.c, &job.rules.d}) *rule = formats_(*rule);
  if (format == *instruction_.c) job.form.last_sum = job.form.sum;

  queue_.run(job);
  sum = std::move(out);
}

const Adder::Lists& Adder::lists_of(const Pass& pass) {
  const auto [place, is_new] = lists_.try_emplace(&pass);
  if (is_new) {
    place->second = {upload<Index>(queue_, pass.a_k), upload<Index>(queue_, pass.b_k),
                     upload<Index>(queue_, pass.scale_blocks)};
  }
  return place->second;
}

SumView Adder::view_of(const Sum& sum) const {
  return {sum.words.get(), formats_(sum.format), sum.format->width() > 32};
}

Adder::Sum Adder::new_sum(const Format& format) const {
  return {allocate_buffer<std::byte>(queue_, Index{outputs_.count()} * std::max(format.storage_bytes(), 4)), &format};
}

Adder::Sum Adder::apply(ElementJob job, const Format& format) {
  Sum out = new_sum(format);
  job.outputs = outputs_;
  job.out = view_of(out);
  job.fault = fault_.get();
  queue_.apply(job);
  return out;
}

}  // namespace wavemma::gpu
