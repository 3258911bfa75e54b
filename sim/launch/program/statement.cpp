#include "wavemma/sim/launch/program/statement.h"

#include <algorithm>
#include <bit>
#include <charconv>

#include "wavemma/isa/formats/number.h"
#include "wavemma/support/text.h"

namespace wavemma::engine {
namespace {

constexpr std::size_t kAbsent = std::string_view::npos;
/// The inline constant 1 / (2 pi), which LLVM prints with fewer digits for the narrow types.
constexpr std::uint64_t kInverseTwoPi = 0x3fc45f306dc9c882;

struct NamedRegister {
  std::string_view name;
  int reg;
};

/// Each is a pair, whose halves end in `_lo` and `_hi`.
constexpr auto kRegisterPairs = std::to_array<NamedRegister>({
    {"vcc", kVcc},
    {"exec", kExec},
    {"flat_scratch", kFlatScratch},
    {"xnack_mask", kXnackMask},
    {"src_shared_base", kSharedBase},
    {"src_shared_limit", kSharedLimit},
    {"src_private_base", kPrivateBase},
    {"src_private_limit", kPrivateLimit},
    {"src_flat_scratch_base", kPrivateBase},
});

constexpr auto kRegisterFiles =
    std::to_array<NamedRegister>({{"v", 0}, {"s", kFirstSgpr}, {"a", kFirstAgpr}, {"ttmp", kFirstTtmp}});

bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

bool take_suffix(std::string_view& text, std::string_view suffix) {
  if (!text.ends_with(suffix)) return false;
  text.remove_suffix(suffix.size());
  return true;
}

bool unwrap(std::string_view& text, std::string_view open, std::string_view close) {
  return text.ends_with(close) && take_prefix(text, open) && take_suffix(text, close);
}

/// Up to the next space or comma outside brackets.
std::string_view take_token(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t,"), text.size()));
  std::size_t end = 0;
  for (int depth = 0; end < text.size(); ++end) {
    const char c = text[end];
    if (depth == 0 && (c == ' ' || c == ',' || c == '\t')) break;
    depth += c == '[' || c == '(' ? 1 : c == ']' || c == ')' ? -1 : 0;
  }
  const std::string_view token = text.substr(0, end);
  text.remove_prefix(end);
  return token;
}

std::optional<Arg> parse_register(std::string_view text) {
  const bool high_half = take_suffix(text, ".h");
  const bool half = high_half || take_suffix(text, ".l");
  for (const auto& [prefix, base] : kRegisterFiles) {
    std::string_view range = text;
    if (!take_prefix(range, prefix)) continue;
    unwrap(range, "[", "]");
    const std::size_t colon = range.find(':');
    const std::optional<std::int64_t> first = parse_integer(range.substr(0, colon));
    const std::optional<std::int64_t> last = colon == kAbsent ? first : parse_integer(range.substr(colon + 1));
    if (!first || !last) continue;
    Arg arg = scalar_register(base + static_cast<int>(*first), static_cast<int>(*last - *first + 1));
    if (base < kFirstSgpr) arg.kind = Arg::Kind::kVector;
    if (half) arg.bits = 16;
    if (high_half) arg.shift = 16;
    return arg;
  }
  if (text == "m0") return scalar_register(kM0);
  if (text == "src_scc" || text == "scc") return scalar_register(kScc);
  if (text == "null" || text == "off") return Arg{};
  const bool high = take_suffix(text, "_hi");
  const bool low = take_suffix(text, "_lo");
  const auto* const pair = std::ranges::find(kRegisterPairs, text, &NamedRegister::name);
  if (pair == kRegisterPairs.end()) return std::nullopt;
  // A 64-bit source is written as the low half of the scratch base.
  const bool single = high || (low && pair->reg != kPrivateBase);
  return scalar_register(pair->reg + (high ? 1 : 0), single ? 1 : 2);
}

std::optional<Arg> parse_constant(std::string_view text) {
  const bool wide = unwrap(text, "lit64(", ")");
  unwrap(text, "lit(", ")");
  if (has_hex_prefix(text)) {
    const std::optional<std::uint64_t> bits = parse_hex(text);
    if (!bits) return std::nullopt;
    return Arg{.value = *bits, .kind = wide || *bits > UINT32_MAX ? Arg::Kind::kConstant : Arg::Kind::kLiteral};
  }
  if (const std::optional<std::int64_t> integer = parse_integer(text)) return constant(*integer);
  double real = 0;
  if (text.find('.') == kAbsent || std::from_chars(text.begin(), text.end(), real).ptr != text.end()) return {};
  return Arg{.value = text.starts_with("0.159") ? kInverseTwoPi : std::bit_cast<std::uint64_t>(real),
             .kind = Arg::Kind::kReal};
}

std::optional<Arg> parse_arg(std::string_view text) {
  const bool sext = unwrap(text, "sext(", ")");
  const bool neg = unwrap(text, "neg(", ")") || (text.size() > 1 && !is_digit(text[1]) && take_prefix(text, "-"));
  const bool abs = unwrap(text, "|", "|") || unwrap(text, "abs(", ")");
  std::optional<Arg> arg = parse_register(text);
  if (!arg) arg = parse_constant(text);
  if (!arg) return std::nullopt;
  arg->sext = sext;
  arg->neg = neg;
  arg->abs = abs;
  return arg;
}

}  // namespace

Statement::Statement(std::string_view text) : mnemonic(take_token(text)) {
  for (const std::string_view suffix : {"_dpp", "_sdwa", "_e32", "_e64"}) take_suffix(mnemonic, suffix);
  for (std::string_view token = take_token(text); !token.empty(); token = take_token(text)) {
    if (const std::optional<Arg> operand = parse_arg(token)) {
      operands.push_back(*operand);
      continue;
    }
    if (modifiers_.empty()) modifier_text = {token.data(), token.size() + text.size()};
    const std::size_t end = std::min(token.find_first_of(":("), token.size());
    std::string_view value = token.substr(end);
    if (!take_prefix(value, ":")) unwrap(value, "(", ")");
    modifiers_.push_back({token.substr(0, end), value});
  }
}

std::optional<std::string_view> Statement::text_of(std::string_view modifier) {
  const auto found = std::ranges::find(modifiers_, modifier, &Modifier::name);
  if (found == modifiers_.end()) return std::nullopt;
  found->used = true;
  return found->value;
}

std::int64_t Statement::number(std::string_view modifier, std::int64_t otherwise) {
  const std::optional<std::string_view> text = text_of(modifier);
  return text ? parse_integer(*text).value_or(otherwise) : otherwise;
}

Word Statement::list(std::string_view modifier, int width, Word otherwise) {
  const std::optional<std::string_view> text = text_of(modifier);
  if (!text) return otherwise;
  Word packed = 0;
  for (int shift = 0; const char c : *text) {
    if (!is_digit(c)) continue;
    packed |= static_cast<Word>(c - '0') << shift;
    shift += width;
  }
  return packed;
}

void Statement::ignore_modifiers() {
  for (Modifier& modifier : modifiers_) modifier.used = true;
}

std::optional<std::string_view> Statement::unused_modifier() const {
  const auto found = std::ranges::find(modifiers_, false, &Modifier::used);
  return found == modifiers_.end() ? std::nullopt : std::optional(found->name);
}

Arg typed(Arg arg, Type type) {
  arg.type = type;
  if (arg.is_register() || !arg.is_present()) return arg;
  if (arg.kind == Arg::Kind::kLiteral && type == Type::kF64) arg.value <<= 32;
  if (arg.kind == Arg::Kind::kLiteral && type == Type::kI64) arg.value = sign_extended(arg.value, 32);
  if (arg.kind == Arg::Kind::kReal && width_of(type) < 64) {
    const Number real = decode(kF64, arg.value);
    // A bf16 is the top of the f32 constant. The guide finds it in the high half, and LLVM 22 in the low one.
    arg.value =
        type == Type::kBf16 ? (encode(kF32, real) >> 16) * 0x10001 : encode(type == Type::kF16 ? kF16 : kF32, real);
  }
  arg.kind = Arg::Kind::kConstant;
  return arg;
}

}  // namespace wavemma::engine
