#include "wavemma/sim/launch/llvm/line_tables.h"

#include <fmt/core.h>
#include <llvm/DebugInfo/DWARF/DWARFContext.h>

#include "wavemma/sim/launch/llvm/elf_file.h"
#include "wavemma/support/error.h"

namespace wavemma {

struct LineTables::Parsed {
  explicit Parsed(std::string_view elf) {
    try {
      sections = debug_sections(elf);
    } catch (const Error&) {
      sections.clear();
    }
    const auto ignore = [](llvm::Error problem) { llvm::consumeError(std::move(problem)); };
    dwarf = llvm::DWARFContext::create(sections, /*AddrSize=*/8, /*isLittleEndian=*/true, ignore, ignore);
  }

  llvm::StringMap<std::unique_ptr<llvm::MemoryBuffer>> sections;
  std::unique_ptr<llvm::DWARFContext> dwarf;
};

LineTables::LineTables(std::string_view elf) : elf_(elf) {}
LineTables::~LineTables() = default;

std::vector<std::string> LineTables::source_of(std::uint64_t address) const {
  const std::scoped_lock lock(mutex_);
  if (!parsed_) parsed_ = std::make_unique<Parsed>(elf_);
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
