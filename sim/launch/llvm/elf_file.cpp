#include "wavemma/sim/launch/llvm/elf_file.h"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/Object/ELF.h>

#include <algorithm>
#include <cstring>

#include "wavemma/sim/launch/llvm/compression.h"
#include "wavemma/sim/launch/llvm/metadata.h"
#include "wavemma/sim/launch/llvm/processors.h"
#include "wavemma/support/error.h"

namespace wavemma {
namespace {

using ElfFile = llvm::object::ELF64LEFile;
using ElfSection = ElfFile::Elf_Shdr;

constexpr std::uint64_t kMostImageBytes = std::uint64_t{1} << 30;
constexpr std::uint64_t kKernelDescriptorBytes = 64;
constexpr std::uint64_t kKernargSizeInDescriptor = 8;

[[noreturn]] void refuse_elf(std::string_view cause) {
  throw Error(fmt::format("the ELF file is truncated or corrupt: {}", cause));
}

template <typename T>
T checked(llvm::Expected<T> value) {
  if (!value) refuse_elf(llvm::toString(value.takeError()));
  return std::move(*value);
}

bool lies_within(std::uint64_t offset, std::uint64_t bytes, std::uint64_t size) {
  return offset <= size && bytes <= size - offset;
}

ElfFile open_elf(std::string_view elf) {
  if (!elf.starts_with(kElfMagic)) throw Error("it is not an ELF file");
  ElfFile file = checked(ElfFile::create(elf));
  const ElfFile::Elf_Ehdr& header = file.getHeader();
  if (header.getFileClass() != llvm::ELF::ELFCLASS64 || header.getDataEncoding() != llvm::ELF::ELFDATA2LSB) {
    throw Error("it is not a 64-bit little-endian ELF file");
  }
  if (header.e_phoff % 8 != 0) refuse_elf("the program headers are not aligned");
  return file;
}

/// ABI version 0 is code object version 2.
int version_of(const ElfFile::Elf_Ehdr& header) {
  if (header.e_ident[llvm::ELF::EI_OSABI] != llvm::ELF::ELFOSABI_AMDGPU_HSA) {
    throw Error("the code object is not for HSA; compile it for amdgcn-amd-amdhsa");
  }
  const int version = header.e_ident[llvm::ELF::EI_ABIVERSION] + 2;
  if (version < 3 || version > 6) {
    throw Error(fmt::format("the code object has version {}; versions 3 to 6 are read", version));
  }
  return version;
}

void load_segments(const ElfFile& file, CodeObject& object) {
  for (const ElfFile::Elf_Phdr& segment : checked(file.program_headers())) {
    if (segment.p_type != llvm::ELF::PT_LOAD) continue;
    const std::uint64_t address = segment.p_vaddr;
    const std::uint64_t bytes = segment.p_memsz;
    if (segment.p_filesz > bytes || !lies_within(segment.p_offset, segment.p_filesz, file.getBufSize())) {
      refuse_elf("a segment goes past the end of the file");
    }
    if (!lies_within(address, bytes, kMostImageBytes)) {
      throw Error(fmt::format("a segment of {} bytes at {:#x} is beyond the {} MiB that code and variables may take",
                              bytes, address, kMostImageBytes >> 20));
    }
    if (bytes == 0) continue;
    object.image.resize(std::max<std::uint64_t>(object.image.size(), address + bytes));
    std::memcpy(&object.image[address], file.base() + segment.p_offset, segment.p_filesz);
    object.segments.push_back({.address = address,
                               .bytes = bytes,
                               .writable = (segment.p_flags & llvm::ELF::PF_W) != 0,
                               .executable = (segment.p_flags & llvm::ELF::PF_X) != 0});
  }
  if (object.segments.empty()) refuse_elf("it has no segment to load");
}

/// A stripped file has only the dynamic one.
const ElfSection& fullest_symbol_table(const ElfFile& file) {
  for (const unsigned type : {llvm::ELF::SHT_SYMTAB, llvm::ELF::SHT_DYNSYM}) {
    for (const ElfSection& section : checked(file.sections())) {
      if (section.sh_type == type) return section;
    }
  }
  refuse_elf("it has no symbol table");
}

void load_symbols(const ElfFile& file, CodeObject& object) {
  const ElfSection& table = fullest_symbol_table(file);
  const llvm::StringRef names = checked(file.getStringTableForSymtab(table));
  for (const ElfFile::Elf_Sym& symbol : checked(file.symbols(&table))) {
    if (symbol.isUndefined() || symbol.isReserved()) continue;
    const bool is_function = symbol.getType() == llvm::ELF::STT_FUNC;
    if (!is_function && symbol.getType() != llvm::ELF::STT_OBJECT) continue;
    llvm::StringRef name = checked(symbol.getName(names));
    const bool is_kernel = !is_function && name.consume_back(".kd");
    const std::uint64_t address = symbol.st_value;
    if (!lies_within(address, is_kernel ? kKernelDescriptorBytes : symbol.st_size, object.image.size())) {
      refuse_elf(fmt::format("the symbol '{}' lies outside the segments", name.str()));
    }
    if (is_kernel) {
      object.kernels.push_back(
          {.name = name.str(),
           .demangled = llvm::demangle(name),
           .descriptor = address,
           .kernarg_bytes = llvm::support::endian::read32le(&object.image[address + kKernargSizeInDescriptor])});
    } else {
      object.symbols.push_back({.name = name.str(),
                                .demangled = llvm::demangle(name),
                                .address = address,
                                .bytes = symbol.st_size,
                                .is_function = is_function});
    }
  }
  std::ranges::sort(object.symbols, {}, &Symbol::address);
  std::ranges::sort(object.kernels, {}, &KernelInfo::descriptor);
}

void load_relocation(const ElfFile& file, const ElfSection& section, const ElfFile::Elf_Rela& entry,
                     CodeObject& object) {
  const std::uint32_t type = entry.getType(/*isMips64EL=*/false);
  if (type == llvm::ELF::R_AMDGPU_NONE) return;
  if (type != llvm::ELF::R_AMDGPU_RELATIVE64 && type != llvm::ELF::R_AMDGPU_ABS64) {
    throw Error(
        fmt::format("it has a dynamic relocation of type {} ({}); only R_AMDGPU_RELATIVE64 and R_AMDGPU_ABS64 "
                    "are applied",
                    type, file.getRelocationTypeName(type).str()));
  }
  if (!lies_within(entry.r_offset, 8, object.image.size())) refuse_elf("a relocation lies outside the segments");
  std::uint64_t target = entry.r_addend;
  if (type == llvm::ELF::R_AMDGPU_ABS64) {
    const ElfSection* const table = checked(file.getSection(section.sh_link));
    const ElfFile::Elf_Sym* const symbol = checked(file.getRelocationSymbol(entry, table));
    if (symbol == nullptr) refuse_elf("a relocation has no symbol");
    if (symbol->isUndefined() && symbol->getBinding() != llvm::ELF::STB_WEAK) {
      const llvm::StringRef name = checked(symbol->getName(checked(file.getStringTableForSymtab(*table))));
      throw Error(fmt::format("the code object uses '{}', which it does not define; link in what defines it",
                              llvm::demangle(name)));
    }
    target += symbol->st_value;
    // These do not move with the image.
    if (symbol->isUndefined() || symbol->isAbsolute()) {
      llvm::support::endian::write64le(&object.image[entry.r_offset], target);
      return;
    }
  }
  object.relocations.push_back({.address = entry.r_offset, .target = target});
}

void load_relocations(const ElfFile& file, CodeObject& object) {
  for (const ElfSection& section : checked(file.sections())) {
    if ((section.sh_flags & llvm::ELF::SHF_ALLOC) == 0) continue;
    if (section.sh_type == llvm::ELF::SHT_REL || section.sh_type == llvm::ELF::SHT_RELR) {
      throw Error("its dynamic relocations are packed or lack addends; link it with plain RELA ones");
    }
    if (section.sh_type != llvm::ELF::SHT_RELA) continue;
    for (const ElfFile::Elf_Rela& entry : checked(file.relas(section))) load_relocation(file, section, entry, object);
  }
}

/// A file that was linked from several objects has a note from each.
void load_notes(const ElfFile& file, CodeObject& object) {
  for (const ElfSection& section : checked(file.sections())) {
    if (section.sh_type != llvm::ELF::SHT_NOTE) continue;
    // LLVM's own test of the range can overflow.
    if (!lies_within(section.sh_offset, section.sh_size, file.getBufSize()) || section.sh_offset % 4 != 0) {
      refuse_elf("a note is misplaced");
    }
    std::vector<std::string_view> documents;
    llvm::Error problem = llvm::Error::success();
    for (const ElfFile::Elf_Note& note : file.notes(section, problem)) {
      if (note.getType() != llvm::ELF::NT_AMDGPU_METADATA || note.getName() != "AMDGPU") continue;
      documents.push_back(note.getDescAsStringRef(std::max<std::size_t>(section.sh_addralign, 4)));
    }
    if (problem) refuse_elf(llvm::toString(std::move(problem)));
    for (const std::string_view document : documents) apply_metadata(document, object.kernels);
  }
}

std::string_view contents_of(const ElfFile& file, const ElfSection& section) {
  return llvm::toStringRef(checked(file.getSectionContents(section)));
}

std::unique_ptr<llvm::MemoryBuffer> expand_section(std::string_view contents) {
  llvm::ELF::Elf64_Chdr header{};
  if (contents.size() < sizeof header) refuse_elf("a compressed section has no header");
  std::memcpy(&header, contents.data(), sizeof header);
  const Compression method = header.ch_type == llvm::ELF::ELFCOMPRESS_ZLIB ? Compression::kZlib : Compression::kZstd;
  return decompress(method, contents.substr(sizeof header), header.ch_size).content;
}

}  // namespace

bool is_amdgpu_elf(std::string_view bytes) {
  constexpr std::size_t kMachineAt = offsetof(llvm::ELF::Elf64_Ehdr, e_machine);
  return bytes.starts_with(kElfMagic) && bytes.size() >= kMachineAt + 2 &&
         llvm::support::endian::read16le(&bytes[kMachineAt]) == llvm::ELF::EM_AMDGPU;
}

std::string_view processor_of_elf(std::string_view elf) {
  const std::uint32_t flags = open_elf(elf).getHeader().e_flags;
  if (const auto processor = processor_in_flags(flags)) return *processor;
  throw Error(
      fmt::format("the code object is for processor number {:#x} (EF_AMDGPU_MACH), which is older than gfx900 "
                  "or unknown to LLVM 22",
                  flags & llvm::ELF::EF_AMDGPU_MACH));
}

std::size_t length_of_elf(std::string_view elf) {
  const ElfFile file = open_elf(elf);
  const auto sections = checked(file.sections());
  const auto segments = checked(file.program_headers());
  std::uint64_t end = sizeof(ElfFile::Elf_Ehdr);
  const auto reach = [&](std::uint64_t offset, std::uint64_t bytes) { end = std::max(end, offset + bytes); };
  reach(file.getHeader().e_shoff, sections.size() * sizeof(ElfSection));
  reach(file.getHeader().e_phoff, segments.size() * sizeof(ElfFile::Elf_Phdr));
  for (const ElfSection& section : sections) {
    if (section.sh_type != llvm::ELF::SHT_NOBITS) reach(section.sh_offset, section.sh_size);
  }
  for (const ElfFile::Elf_Phdr& segment : segments) reach(segment.p_offset, segment.p_filesz);
  return end;
}

std::optional<std::string_view> find_section(std::string_view elf, std::string_view name) {
  const ElfFile file = open_elf(elf);
  for (const ElfSection& section : checked(file.sections())) {
    if (std::string_view(checked(file.getSectionName(section))) == name && section.sh_type != llvm::ELF::SHT_NOBITS) {
      return contents_of(file, section);
    }
  }
  return std::nullopt;
}

llvm::StringMap<std::unique_ptr<llvm::MemoryBuffer>> debug_sections(std::string_view elf) {
  const ElfFile file = open_elf(elf);
  llvm::StringMap<std::unique_ptr<llvm::MemoryBuffer>> found;
  for (const ElfSection& section : checked(file.sections())) {
    const llvm::StringRef name = checked(file.getSectionName(section));
    if (!name.starts_with(".debug_")) continue;
    const std::string_view contents = contents_of(file, section);
    found[name.drop_front()] = (section.sh_flags & llvm::ELF::SHF_COMPRESSED) != 0
                                   ? expand_section(contents)
                                   : llvm::MemoryBuffer::getMemBuffer(contents, "", /*RequiresNullTerminator=*/false);
  }
  return found;
}

void load_elf(std::string_view elf, CodeObject& object) {
  const ElfFile file = open_elf(elf);
  if (!is_amdgpu_elf(elf)) throw Error("the ELF file is not for an AMD GPU");
  if (file.getHeader().e_type != llvm::ELF::ET_DYN) {
    throw Error("the ELF file is not a linked code object; link it with `ld.lld -shared`");
  }
  object.version = version_of(file.getHeader());
  object.processor = processor_of_elf(elf);
  load_segments(file, object);
  load_symbols(file, object);
  load_relocations(file, object);
  load_notes(file, object);
}

}  // namespace wavemma
