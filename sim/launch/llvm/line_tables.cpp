#include "wavemma/sim/launch/llvm/line_tables.h"

#include <fmt/core.h>
#include <llvm/DebugInfo/DWARF/DWARFContext.h>
#include <llvm/DebugInfo/DWARF/DWARFFormValue.h>

#include "wavemma/sim/launch/llvm/elf_file.h"
#include "wavemma/support/error.h"

namespace wavemma {
namespace {

/// Steps over the directories or the files in the header of a DWARF 5 line table. False at a form that is not DWARF
/// 5's.
bool skip_line_entries(const llvm::DataExtractor& data, std::uint64_t& at, llvm::dwarf::FormParams sizes) {
  std::vector<llvm::dwarf::Form> forms;
  for (int left = data.getU8(&at); left > 0; --left) {
    data.getULEB128(&at);  // What the field means.
    const std::uint64_t form = data.getULEB128(&at);
    if (form < llvm::dwarf::DW_FORM_block2 || form > llvm::dwarf::DW_FORM_addrx4 ||
        form == llvm::dwarf::DW_FORM_indirect)
      return false;
    forms.push_back(static_cast<llvm::dwarf::Form>(form));
  }
  const std::uint64_t count = data.getULEB128(&at);
  if (count > data.size()) return false;
  for (std::uint64_t i = 0; i < count; ++i) {
    for (const llvm::dwarf::Form form : forms) {
      if (!llvm::DWARFFormValue::skipValue(form, data, &at, sizes)) return false;
    }
  }
  return true;
}

/// LLVM 22's behaviour is undefined for a form that it does not know in a line table's header (DWARF 5, 6.2.4).
bool has_known_forms(const llvm::DataExtractor& data, std::uint64_t at) {
  llvm::dwarf::FormParams sizes{.Format = llvm::dwarf::DWARF32};
  if (data.getU32(&at) == llvm::dwarf::DW_LENGTH_DWARF64) {
    sizes.Format = llvm::dwarf::DWARF64;
    at += 8;
  }
  sizes.Version = data.getU16(&at);
  if (sizes.Version != 5) return true;
  sizes.AddrSize = data.getU8(&at);
  at += 1 + sizes.getDwarfOffsetByteSize() + 5;  // From segment_selector_size to line_range.
  const int opcode_base = data.getU8(&at);
  at += std::max(opcode_base - 1, 0);
  if (sizes.AddrSize != 8 || !skip_line_entries(data, at, sizes)) return false;
  return skip_line_entries(data, at, sizes);
}

bool has_readable_lines(llvm::DWARFContext& dwarf) {
  const llvm::DataExtractor lines(dwarf.getDWARFObj().getLineSection().Data, /*IsLittleEndian=*/true,
                                  /*AddressSize=*/8);
  return llvm::all_of(dwarf.compile_units(), [&](const std::unique_ptr<llvm::DWARFUnit>& unit) {
    const auto offset = llvm::dwarf::toSectionOffset(unit->getUnitDIE().find(llvm::dwarf::DW_AT_stmt_list));
    return !offset || has_known_forms(lines, *offset);
  });
}

}  // namespace

struct LineTables::Parsed {
  explicit Parsed(std::string_view elf) {
    try {
      sections = debug_sections(elf);
    } catch (const Error&) {
      sections.clear();
    }
    const auto ignore = [](llvm::Error problem) { llvm::consumeError(std::move(problem)); };
    dwarf = llvm::DWARFContext::create(sections, /*AddrSize=*/8, /*isLittleEndian=*/true, ignore, ignore);
    if (!has_readable_lines(*dwarf)) dwarf.reset();
  }

  llvm::StringMap<std::unique_ptr<llvm::MemoryBuffer>> sections;
  std::unique_ptr<llvm::DWARFContext> dwarf;  ///< Null if it cannot be read.
};

LineTables::LineTables(std::string_view elf) : elf_(elf) {}
LineTables::~LineTables() = default;

std::vector<std::string> LineTables::source_of(std::uint64_t address) const {
  const std::scoped_lock lock(mutex_);
  if (!parsed_) parsed_ = std::make_unique<Parsed>(elf_);
  if (!parsed_->dwarf) return {};
  // Without the compiler's working directory, a name is as the compiler was given it.
  const llvm::DILineInfoSpecifier wanted(llvm::DILineInfoSpecifier::FileLineInfoKind::RelativeFilePath,
                                         llvm::DINameKind::None);
  const llvm::DIInliningInfo frames = parsed_->dwarf->getInliningInfoForAddress({.Address = address}, wanted);
  std::vector<std::string> places;
  for (std::uint32_t i = 0; i < frames.getNumberOfFrames(); ++i) {
    const llvm::DILineInfo& frame = frames.getFrame(i);
    if (frame.Line != 0) places.push_back(fmt::format("{}:{}", frame.FileName, frame.Line));
  }
  return places;
}

}  // namespace wavemma
