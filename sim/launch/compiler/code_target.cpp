#include "wavemma/sim/launch/compiler/code_target.h"

#include <fmt/format.h>

#include "wavemma/isa/targets/target.h"
#include "wavemma/isa/targets/wave_size.h"
#include "wavemma/sim/launch/compiler/scanning.h"
#include "wavemma/support/error.h"
#include "wavemma/support/option.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

const Target& chip_of(std::string_view name, const std::string& stated, const std::string& requested) {
  if (stated.empty() && requested.empty()) {
    throw Error(fmt::format("{} does not say which GPU it is for; give {}", name, mention("target")));
  }
  if (stated.empty()) return find_target(requested);
  const Target* const wanted = requested.empty() ? nullptr : &find_target(requested);
  const Target* own = nullptr;
  try {
    own = &find_target(stated);
  } catch (const Error& error) {
    if (wanted == nullptr) throw Error(fmt::format("{} was compiled for {}: {}", name, excerpt(stated), error.what()));
  }
  if (own != nullptr && (wanted == nullptr || wanted->instruction_set == own->instruction_set)) return *own;
  throw Error(fmt::format("{} was compiled for {}, not for {}", name, own != nullptr ? own->name : excerpt(stated),
                          wanted->name));
}

int wave_size_of(std::string_view name, const Target& chip, std::optional<int> stated, const HipOptions& options) {
  std::optional<int> wave = chosen_wave(options.target, options.wave);
  if (const std::optional<bool> wide = last_switch(options.flags, "-mwavefrontsize64", "-mno-wavefrontsize64")) {
    wave = *wide ? 64 : chip.default_wave;
  }
  if (stated && wave && *stated != *wave) {
    throw Error(fmt::format("{} was compiled for waves of {}, not {}", name, *stated, *wave));
  }
  const int size = stated.value_or(wave.value_or(chip.default_wave));
  check_wave_size(chip, size);
  return size;
}

int code_object_version_of(std::optional<int> stated, const HipOptions& options) {
  std::int64_t version = options.code_object_version;
  for (const std::string& flag : options.flags) {
    version = parse_integer(text_after(flag, "-mcode-object-version=", "")).value_or(version);
  }
  if (stated) version = *stated;
  if (version < 4 || version > 6) throw Error(fmt::format("code object version {} is not one of 4, 5 and 6", version));
  return static_cast<int>(version);
}

}  // namespace

CodeTarget choose_code_target(std::string_view name, const StatedTarget& stated, const HipOptions& options) {
  const Target& chip =
      chip_of(name, stated.processor,
              options.target.empty() && stated.processor.empty() ? options.default_target : options.target);
  // Another clang than the usual one may know more targets, and is left to say so if it does not.
  if (chip.newer_than_llvm_22 && !is_replaced(kClang)) {
    throw MissingPart(fmt::format("LLVM 22 cannot compile for {}; set {} and {} to a newer clang and ld.lld", chip.name,
                                  kClang.variable, kLinker.variable));
  }
  return {.processor = stated.processor.empty() ? std::string(chip.name) : stated.processor,
          .wave = wave_size_of(name, chip, stated.wave, options),
          .code_object_version = code_object_version_of(stated.code_object_version, options)};
}

Flags common_flags(const CodeTarget& target) {
  return {"--no-default-config",
          "-O3",
          "-w",
          "-fno-crash-diagnostics",
          "-nogpulib",
          target.wave == 64 ? "-mwavefrontsize64" : "-mno-wavefrontsize64",
          fmt::format("-mcode-object-version={}", target.code_object_version)};
}

Flags standalone_flags(const CodeTarget& target) {
  return joined({{"--target=amdgcn-amd-amdhsa", "-mcpu=" + target.processor}, common_flags(target)});
}

std::optional<bool> last_switch(const Flags& flags, std::string_view on, std::string_view off) {
  std::optional<bool> state;
  for (const std::string& flag : flags) {
    if (flag == on || flag == off) state = flag == on;
  }
  return state;
}

}  // namespace wavemma
