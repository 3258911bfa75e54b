// Dot products within a lane.
#include <fmt/format.h>

#include "wavemma/sim/launch/intrinsics/declaration.h"
#include "wavemma/sim/launch/intrinsics/intrinsics.h"
#include "wavemma/sim/launch/intrinsics/values.h"

namespace wavemma {
namespace {

struct Packed {
  int argument;
  bool is_signed;
};

/// The accumulator and the clamp flag follow B. Without clamp the sum wraps.
void integer_dot(const LaneCall& call, int count, Packed a, Packed b, const Format& sum_format) {
  const auto item = [&](Packed operand, int i) {
    const Code code = packed_item(call.bytes(operand.argument), 32 / count, i);
    return operand.is_signed ? sign_extended(code, 32 / count) : static_cast<std::int64_t>(code);
  };
  std::int64_t sum = decode(sum_format, call.code(b.argument + 1)).signed_significand();
  for (int i = 0; i < count; ++i) sum += item(a, i) * item(b, i);
  const bool clamp = call.code(b.argument + 2) != 0;
  call.set_result_code(clamp ? encode(sum_format, Number::from_integer(sum)) : static_cast<Code>(sum));
}

/// Sums in f64 and rounds once. How a GPU rounds and flushes on the way differs between targets.
Builtin& add_real_dot(BuiltinTable& table, std::string_view name, const Format& a, const Format& b, const Format& c) {
  Builtin& builtin = table.add_per_lane(name, [&a, &b, &c](const LaneCall& call) {
    double sum = to_double(c, call.code(2));
    for (int i = 0; i < 32 / a.width(); ++i) {
      sum += to_double(a, packed_item(call.bytes(0), a.width(), i)) *
             to_double(b, packed_item(call.bytes(1), b.width(), i));
    }
    const bool clamp = call.wave.site->arguments.size() > 3 && call.code(3) != 0;
    if (clamp) sum = smaller_number(larger_number(sum, 0), 1);
    call.set_result_code(std::isnan(sum) ? c.nan() : encode(c, sum));
  });
  builtin.approximate = true;
  return builtin;
}

}  // namespace

void add_dot_products(BuiltinTable& table) {
  for (const int count : {2, 4, 8}) {
    for (const std::string_view prefix : {"llvm.amdgcn.", "__ockl_"}) {
      table
          .add_per_lane(fmt::format("{}sdot{}", prefix, count),
                        [count](const LaneCall& call) { integer_dot(call, count, {0, true}, {1, true}, kI32); })
          .check = declared_as("wwwi", 'w');
      table
          .add_per_lane(fmt::format("{}udot{}", prefix, count),
                        [count](const LaneCall& call) { integer_dot(call, count, {0, false}, {1, false}, kU32); })
          .check = declared_as("wwwi", 'w');
    }
  }
  for (const int count : {4, 8}) {
    table.add_per_lane(fmt::format("llvm.amdgcn.sudot{}", count), [count](const LaneCall& call) {
      integer_dot(call, count, {1, call.code(0) != 0}, {3, call.code(2) != 0}, kI32);
    });
  }
  add_real_dot(table, "__ockl_fdot2", kF16, kF16, kF32).check = declared_as("wwwi", 'w');
  add_real_dot(table, "llvm.amdgcn.fdot2", kF16, kF16, kF32);
  add_real_dot(table, "llvm.amdgcn.fdot2.f16.f16", kF16, kF16, kF16);
  add_real_dot(table, "llvm.amdgcn.fdot2.bf16.bf16", kBf16, kBf16, kBf16);
  add_real_dot(table, "llvm.amdgcn.fdot2.f32.bf16", kBf16, kBf16, kF32);
  add_real_dot(table, "llvm.amdgcn.fdot2c.f32.bf16", kBf16, kBf16, kF32);
  // Only targets with OCP's formats have these.
  add_real_dot(table, "llvm.amdgcn.dot4.f32.fp8.fp8", kE4m3Fn, kE4m3Fn, kF32);
  add_real_dot(table, "llvm.amdgcn.dot4.f32.fp8.bf8", kE4m3Fn, kE5m2, kF32);
  add_real_dot(table, "llvm.amdgcn.dot4.f32.bf8.fp8", kE5m2, kE4m3Fn, kF32);
  add_real_dot(table, "llvm.amdgcn.dot4.f32.bf8.bf8", kE5m2, kE5m2, kF32);
}

}  // namespace wavemma
