#include "wavemma/sim/gemm/request.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>

#include "wavemma/support/error.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

// clang-format off
constexpr auto kRequestOptions = std::to_array<RequestOption>({
    {.name = "target", .field = &GemmRequest::target, .group = OptionGroup::kInstruction, .value = "TARGET",
     .help = "A chip, architecture or product: gfx942, cdna3, mi300x."},
    {.name = "instruction", .field = &GemmRequest::instruction, .group = OptionGroup::kInstruction, .value = "INSTR",
     .help = "A mnemonic, an older alias, or the clang builtin, LLVM intrinsic, ROCDL or IREE name."},
    {.name = "wave", .field = &GemmRequest::wave, .group = OptionGroup::kInstruction, .value = "32|64",
     .help = "Lanes in a wave. Default: HIP's default for the target."},
    {.name = "modifiers", .field = &GemmRequest::modifiers, .group = OptionGroup::kInstruction, .value = "TEXT",
     .help = "The instruction's modifiers, in assembler syntax: \"cbsz:1 abid:1\"."},

    {.name = "a_format", .field = &GemmRequest::a_format, .group = OptionGroup::kFormats, .value = "FORMAT",
     .help = "A's number format: fp8, bf8, fp6, bf6 or fp4 for an f8f6f4 instruction; i8, u8, i4 or u4 for iu8 and "
             "iu4; or the format of the raw codes in an unsigned array."},
    {.name = "b_format", .field = &GemmRequest::b_format, .group = OptionGroup::kFormats, .value = "FORMAT",
     .help = "B's number format. Beside a floating-point A, i4, u4, i8 and u8 are quantized weights."},
    {.name = "scale_a_format", .field = &GemmRequest::scale_a_format, .group = OptionGroup::kFormats, .value = "FORMAT",
     .help = "The format of A's scales: e8m0 (the default), e4m3 or e5m3 for a scaled instruction; "
             "otherwise f32, f16 or bf16."},
    {.name = "scale_b_format", .field = &GemmRequest::scale_b_format, .group = OptionGroup::kFormats, .value = "FORMAT",
     .help = "The format of B's scales."},

    {.name = "mode", .field = &GemmRequest::mode, .group = OptionGroup::kArithmetic, .value = "TEXT",
     .help = "Fields of the MODE register. Default: \"fp16_ovfl:0 fp_round:0 fp_denorm:15\"."},
    {.name = "arithmetic", .field = &GemmRequest::arithmetic, .group = OptionGroup::kArithmetic, .value = "MODEL",
     .help = "Compute with another arithmetic model: a built-in one, such as exact, or a JSON model file."},

    {.name = "k_order", .field = &GemmRequest::k_order, .group = OptionGroup::kSchedule, .value = "ORDER",
     .help = "Which k each lane loads: isa, a number of consecutive k (Triton's kWidth), iree, flydsl, rocwmma, or a "
             "permutation such as 0-3,8-11,4-7,12-15. Default: the order that compilers agree on.",
     .required_key = "k_order"},
    {.name = "swap_operands", .field = &GemmRequest::swap_operands, .group = OptionGroup::kSchedule,
     .help = "The kernel passes B as the instruction's A, and A as its B.", .required_key = "swap_operands"},
    {.name = "split_k", .field = &GemmRequest::split_k, .group = OptionGroup::kSchedule, .value = "PARTS",
     .least = 1, .most = 4096,
     .help = "Split-K: sum K in this many parts, then add the partial sums.", .required_key = "split_k"},
    {.name = "split_tile", .field = &GemmRequest::split_tile, .group = OptionGroup::kSchedule, .value = "K",
     .most = Index{1} << 40,
     .help = "Assign K to the parts round-robin, in tiles of this size (Triton's BLOCK_K). Default: each part is one "
             "contiguous range.",
     .required_key = "split_tile"},
    {.name = "reduction", .field = &GemmRequest::reduction, .group = OptionGroup::kSchedule, .value = "ORDER",
     .help = "The order of adding the partial sums: ascending (the default), descending, tree, or a list such as "
             "2,0,1,3.",
     .required_key = "reduction"},
    {.name = "collapse", .field = &GemmRequest::collapse, .group = OptionGroup::kSchedule, .value = "per-tile|hoisted",
     .help = "Add a VDMFMA's two accumulators after each tile (the default), or once after the K loop.",
     .required_key = "collapse"},
    {.name = "part_format", .field = &GemmRequest::part_format, .group = OptionGroup::kSchedule, .value = "FORMAT",
     .help = "Round each split-K part to f16 or bf16 before it is added in f32."},
    {.name = "reduction_format", .field = &GemmRequest::reduction_format, .group = OptionGroup::kSchedule,
     .value = "FORMAT", .help = "Round each split-K part, and each sum of parts, to f16 or bf16, as atomics do."},
    {.name = "scale_block", .field = &GemmRequest::scale_block, .group = OptionGroup::kSchedule, .value = "BLOCK",
     .help = "The block that shares a float scale: MxNxK as in 1x128x128, rowwise, or tensor. Default: what the "
             "shapes of the scales give."},
    {.name = "promote_k", .field = &GemmRequest::promote_k, .group = OptionGroup::kSchedule, .value = "K",
     .least = 1, .most = kWholeSide,
     .help = "Apply float scales after every so many k, and add to an f32 total (Triton's BLOCK_K). Default: wherever "
             "a scale changes, or else once at the end."},
    {.name = "scale_order", .field = &GemmRequest::scale_order, .group = OptionGroup::kSchedule,
     .value = "a-first|b-first|product",
     .help = "Apply float scales as (sum * a) * b (the default), (sum * b) * a, or sum * (a * b)."},
    {.name = "unfused_scales", .field = &GemmRequest::unfused_scales, .group = OptionGroup::kSchedule,
     .help = "Round the scaled sum before adding it to the total. Default: a fused multiply-add."},

    {.name = "c_entry", .field = &GemmRequest::c_entry, .group = OptionGroup::kEpilogue, .value = "first|after",
     .help = "C is the initial accumulator (the default), or is added after the sum (the default with alpha or beta).",
     .required_key = "c_entry"},
    {.name = "alpha", .field = &GemmRequest::alpha, .group = OptionGroup::kEpilogue, .value = "NUMBER",
     .help = "The factor of the sum in D = alpha * sum + beta * C. Default: 1.", .required_key = "alpha"},
    {.name = "beta", .field = &GemmRequest::beta, .group = OptionGroup::kEpilogue, .value = "NUMBER",
     .help = "The factor of C. Default: 1.", .required_key = "beta"},
    {.name = "unfused", .field = &GemmRequest::unfused, .group = OptionGroup::kEpilogue,
     .help = "Round alpha * sum before adding beta * C. Default: a fused multiply-add.",
     .required_key = "fused", .stored_negated = true},
    {.name = "out_format", .field = &GemmRequest::out_format, .group = OptionGroup::kEpilogue, .value = "FORMAT",
     .help = "Convert D to this format. Default: the instruction's.", .required_key = "format"},
    {.name = "rounding", .field = &GemmRequest::rounding, .group = OptionGroup::kEpilogue,
     .value = "nearest-even|toward-zero",
     .help = "The rounding to the output format. Default: nearest-even.", .required_key = "rounding"},
    {.name = "overflow", .field = &GemmRequest::overflow, .group = OptionGroup::kEpilogue, .value = "infinity|saturate",
     .help = "What a value too large for the output format becomes. Default: infinity.", .required_key = "overflow"},

    {.name = "threads", .field = &GemmRequest::threads, .group = OptionGroup::kThreads, .value = "N", .most = 4096,
     .help = "CPU threads. The result does not depend on it. Default: one per CPU."},
    {.name = "device", .field = &GemmRequest::device, .group = OptionGroup::kThreads, .value = "cpu|cuda|hip",
     .help = "Where to compute: on the CPU (the default), or on an NVIDIA or AMD GPU. The result does not depend on it."},

    {.name = "transpose_a", .field = &GemmRequest::transpose_a, .group = OptionGroup::kTransposes,
     .help = "A is given as K x M. Its scales and index are transposed too."},
    {.name = "transpose_b", .field = &GemmRequest::transpose_b, .group = OptionGroup::kTransposes,
     .help = "B is given as N x K. Its scales and index are transposed too."},
});
// clang-format on

OptionValue read_field(bool field, const RequestOption& /*option*/) { return field; }

template <class T>
OptionValue read_field(const std::optional<T>& field, const RequestOption& option) {
  if (!field) return {};
  if constexpr (std::is_enum_v<T>) {
    return std::string(split(option.value, '|')[static_cast<std::size_t>(*field)]);
  } else {
    return *field;
  }
}

void write_field(bool& field, const RequestOption& /*option*/, const OptionValue& value) {
  field = std::get<bool>(value);
}

template <class T>
void write_field(std::optional<T>& field, const RequestOption& option, const OptionValue& value) {
  if constexpr (std::is_enum_v<T>) {
    field = static_cast<T>(find_choice(mention(option.name), option.value, std::get<std::string>(value)));
  } else if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
    const auto number = std::get<std::int64_t>(value);
    if (number < option.least || number > option.most) {
      throw Error(fmt::format("{} takes a whole number from {} to {}, not {}", mention(option.name), option.least,
                              option.most, number));
    }
    field = static_cast<T>(number);
  } else {
    field = std::get<T>(value);
  }
}

/// Throws Error for the first of these that the request names, other than a switch that is off.
void refuse_named(const GemmRequest& request, std::initializer_list<RequestField> fields, std::string_view context) {
  for (const RequestField& field : fields) {
    if (!std::visit([&](auto member) { return static_cast<bool>(request.*member); }, field)) continue;
    if (value_of(request, option_for(field)) != OptionValue(false))
      throw Error(fmt::format("{} cannot be used with {}", mention(option_for(field).name), context));
  }
}

const Format* format_named(const std::optional<std::string>& name) { return name ? &find_format(*name) : nullptr; }

std::optional<std::string> name_if_any(const Format* format) {
  return format == nullptr ? std::nullopt : std::optional<std::string>(format->name);
}

template <class T>
std::optional<T> unless_default(T value) {
  return value == T() ? std::nullopt : std::optional(value);
}

void check_finite(std::string_view name, double factor) {
  if (!std::isfinite(factor)) throw Error(fmt::format("{} takes a finite number, not {}", mention(name), factor));
}

}  // namespace

std::span<const RequestOption> request_options() { return kRequestOptions; }

std::vector<RequestOption> request_options(OptionGroup group) {
  std::vector<RequestOption> options;
  std::ranges::copy_if(kRequestOptions, std::back_inserter(options),
                       [&](const RequestOption& option) { return option.group == group; });
  return options;
}

const RequestOption& option_for(RequestField field) {
  return *std::ranges::find(kRequestOptions, field, &RequestOption::field);
}

OptionValue value_of(const GemmRequest& request, const RequestOption& option) {
  return std::visit([&](auto member) { return read_field(request.*member, option); }, option.field);
}

void set_value(GemmRequest& request, const RequestOption& option, const OptionValue& value) {
  std::visit([&](auto member) { write_field(request.*member, option, value); }, option.field);
}

void set_split_k(GemmRequest& request, int parts) {
  request.split_k = parts;
  if (parts > 1) return;
  request.split_tile.reset();
  request.reduction.reset();
  request.part_format.reset();
  request.reduction_format.reset();
}

void refuse_group(const GemmRequest& request, OptionGroup group, std::string_view context) {
  for (const RequestOption& option : request_options(group)) refuse_named(request, {option.field}, context);
}

GemmOptions unchecked_options(const GemmRequest& request) {
  return {
      .schedule = {.k_order = request.k_order.value_or(""),
                   .swap_operands = request.swap_operands.value_or(false),
                   .split_k = request.split_k.value_or(1),
                   .split_tile = request.split_tile.value_or(0),
                   .reduction = request.reduction.value_or("ascending"),
                   .collapse = request.collapse.value_or(Collapse::kPerTile),
                   .part_format = format_named(request.part_format),
                   .reduction_format = format_named(request.reduction_format),
                   .scaling = {.block = request.scale_block ? parse_scale_block(*request.scale_block) : ScaleBlock(),
                               .promote_k = request.promote_k.value_or(0),
                               .rule = {request.scale_order.value_or(ScaleOrder::kAFirst),
                                        !request.unfused_scales.value_or(false)}}},
      .epilogue = {.c_entry = request.c_entry.value_or(request.alpha || request.beta ? CEntry::kAfter : CEntry::kFirst),
                   .alpha = request.alpha.value_or(1),
                   .beta = request.beta.value_or(1),
                   .fused = !request.unfused.value_or(false),
                   .format = format_named(request.out_format),
                   .rounding = {request.rounding.value_or(Rounding::kNearestEven),
                                request.overflow.value_or(Overflow::kInfinity)}},
      .threads = request.threads.value_or(0),
      .device = request.device.value_or(GemmDevice::kCpu)};
}

GemmRequest to_request(const GemmOptions& options) {
  const Schedule& schedule = options.schedule;
  const Scaling& scaling = schedule.scaling;
  const Epilogue& epilogue = options.epilogue;
  return {.k_order = schedule.k_order.empty() ? std::nullopt : std::optional(schedule.k_order),
          .swap_operands = schedule.swap_operands,
          .split_k = schedule.split_k,
          .split_tile = schedule.split_tile,
          .reduction = schedule.reduction,
          .collapse = schedule.collapse,
          .part_format = name_if_any(schedule.part_format),
          .reduction_format = name_if_any(schedule.reduction_format),
          .scale_block = scaling.block == ScaleBlock() ? std::nullopt : std::optional(to_string(scaling.block)),
          .promote_k = unless_default(scaling.promote_k),
          .scale_order = unless_default(scaling.rule.order),
          .unfused_scales = unless_default(!scaling.rule.fused),
          .c_entry = epilogue.c_entry,
          .alpha = epilogue.alpha,
          .beta = epilogue.beta,
          .unfused = !epilogue.fused,
          .out_format = name_if_any(epilogue.format),
          .rounding = epilogue.rounding.rounding,
          .overflow = epilogue.rounding.overflow};
}

GemmOptions to_gemm_options(const GemmRequest& request) {
  if (request.k_order == "") throw Error(mention("k_order") + " is empty; leave it out for the default");
  if (!request.split_k) {
    refuse_named(
        request,
        {&GemmRequest::split_tile, &GemmRequest::reduction, &GemmRequest::part_format, &GemmRequest::reduction_format},
        "an unsplit K; add " + mention("split_k"));
  }
  GemmOptions options = unchecked_options(request);
  if (options.epilogue.c_entry == CEntry::kFirst) {
    refuse_named(request, {&GemmRequest::beta, &GemmRequest::unfused},
                 "C as the first accumulator; add " + mention("c_entry", "after"));
    if (!request.out_format && !request.alpha && !request.split_k) {
      refuse_named(request, {&GemmRequest::rounding, &GemmRequest::overflow},
                   "an output that is not converted; add " + mention("out_format"));
    }
  }
  check_finite("alpha", options.epilogue.alpha);
  check_finite("beta", options.epilogue.beta);
  return options;
}

std::vector<Setting> settings_for(const GemmOptions& options) {
  const GemmRequest request = to_request(options);
  GemmRequest defaults = to_request({});
  if (request.alpha != 1 || request.beta != 1) defaults.c_entry = CEntry::kAfter;
  std::vector<Setting> settings;
  for (const RequestOption& option : kRequestOptions) {
    const OptionValue value = value_of(request, option);
    if (value == value_of(defaults, option)) continue;
    const auto* text = std::get_if<std::string>(&value);
    settings.push_back({std::string(option.name), text != nullptr ? number_or_text(*text) : value});
  }
  return settings;
}

}  // namespace wavemma
