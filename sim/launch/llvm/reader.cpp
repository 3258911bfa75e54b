// What the module exports.
#include <fmt/core.h>

#include <algorithm>

#include "wavemma/sim/launch/llvm/bundles.h"
#include "wavemma/sim/launch/llvm/disassembler.h"
#include "wavemma/sim/launch/llvm/elf_file.h"
#include "wavemma/sim/launch/llvm/line_tables.h"
#include "wavemma/sim/launch/llvm/parameter_fields.h"
#include "wavemma/sim/launch/object/code_object.h"
#include "wavemma/support/error.h"

namespace wavemma {
namespace {

class ElfCodeObject final : public CodeObject {
 public:
  ElfCodeObject(std::string_view elf, std::string_view ir) : elf_(elf), lines_(elf_) {
    load_elf(elf_, *this);
    if (!ir.empty()) add_parameter_fields(ir, kernels);
  }

  /// What lies beyond the image is left out.
  std::vector<Disassembled> disassemble(std::uint64_t begin, std::uint64_t end, int wave) const override {
    end = std::min<std::uint64_t>(end, image.size());
    if (begin >= end) return {};
    return disassemble_code(std::span(image).subspan(begin, end - begin), processor, wave);
  }

  std::vector<std::string> source_of(std::uint64_t address) const override { return lines_.source_of(address); }

 private:
  std::string elf_;
  LineTables lines_;
};

template <typename Read>
auto naming_errors(std::string_view name, const Read& read) {
  try {
    return read();
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", name, error.what()));
  }
}

std::vector<BundleEntry> unbundle_file(std::string_view bytes, std::string_view name) {
  return naming_errors(name, [&] { return code_objects_in(bytes); });
}

std::optional<std::size_t> length_in_memory(const void* start) {
  return naming_errors("the module's image", [&] { return length_of_file_at(start); });
}

std::unique_ptr<CodeObject> read_code_object(std::string_view elf, std::string_view ir, std::string_view name) {
  return naming_errors(name, [&] { return std::make_unique<ElfCodeObject>(elf, ir); });
}

}  // namespace
}  // namespace wavemma

extern "C" [[gnu::visibility("default")]] const wavemma::LlvmReader wavemma_llvm_reader{
    .unbundle = wavemma::unbundle_file,
    .length_at = wavemma::length_in_memory,
    .read = wavemma::read_code_object,
    .disassemble = wavemma::disassemble_code,
};
