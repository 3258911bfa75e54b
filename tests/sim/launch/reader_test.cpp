// The module that reads code objects, on files that LLVM's tools make.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <random>
#include <thread>

#include "wavemma/sim/launch/object/code_object.h"
#include "wavemma/support/error.h"
#include "wavemma/support/process.h"

namespace wavemma {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;
using testing::ThrowsMessage;

constexpr Tool kSampleCompiler{.program = "clang-22", .variable = "WAVEMMA_CLANG", .package = "clang-22"};
constexpr Tool kSampleLinker{.program = "ld.lld-22", .variable = "WAVEMMA_LLD", .package = "lld-22"};
constexpr Tool kSampleBundler{
    .program = "clang-offload-bundler-22", .variable = "WAVEMMA_BUNDLER", .package = "clang-tools-22"};

constexpr std::string_view kSampleSource = R"(#define DEVICE __attribute__((device))
typedef float Pair __attribute__((ext_vector_type(2)));
struct Inner { char tag[2]; __bf16 b; Pair pair; };
DEVICE int table[4] = {1, 2, 3, 4};
DEVICE int* second = &table[1];
DEVICE inline void pause() { __builtin_amdgcn_s_sleep(7); }
__attribute__((global, amdgpu_flat_work_group_size(1, 128))) void sample(float* out, Inner in, short n) {
  pause();
  out[n] = in.pair.y + *second + __builtin_amdgcn_workgroup_size_x();
}
)";

constexpr std::string_view kBareKernel = R"(
.text
.globl bare
.type bare,@function
bare: s_nop 0
again: s_branch again
.rodata
.p2align 6
.amdhsa_kernel bare
  .amdhsa_kernarg_size 24
  .amdhsa_next_free_vgpr 4
  .amdhsa_next_free_sgpr 4
.end_amdhsa_kernel
)";

class CodeObjectReader : public testing::Test {
 protected:
  using Words = std::vector<std::string>;

  void SetUp() override {
    for (const Tool& tool : {kSampleCompiler, kSampleLinker}) {
      if (!is_installed(tool)) GTEST_SKIP() << tool.program << " is not installed";
    }
    try {
      std::ignore = llvm_reader();
    } catch (const MissingPart& missing) {
      GTEST_SKIP() << missing.what();
    }
  }

  /// Gives what the tool writes to the file `out`.
  std::string output_of(const Tool& tool, Words arguments, const Words& more) {
    arguments.insert(arguments.end(), more.begin(), more.end());
    const ToolResult result = run_tool(tool, arguments);
    if (!result.succeeded) throw Error(result.output);
    return folder_.read("out");
  }

  std::string clang(std::string_view file, std::string_view source, const Words& flags) {
    return output_of(kSampleCompiler, flags, {folder_.write(file, source), "-o", folder_.path("out")});
  }

  std::string link(std::string_view object, const Words& flags = {}) {
    return output_of(kSampleLinker, {"-shared", folder_.write("in.o", object), "-o", folder_.path("out")}, flags);
  }

  std::string compile(std::string_view processor, Words flags = {}) {
    flags.insert(flags.end(), {"-xhip", "--cuda-device-only", "--no-gpu-bundle-output", "-nogpuinc", "-nogpulib", "-O2",
                               fmt::format("--offload-arch={}", processor)});
    return clang("sample.hip", kSampleSource, flags);
  }

  std::string object_file(std::string_view processor, std::string_view source, std::string_view file = "in.s") {
    return clang(file, source, {"--target=amdgcn-amd-amdhsa", "-nogpulib", "-c", fmt::format("-mcpu={}", processor)});
  }

  std::string assemble(std::string_view processor, std::string_view source) {
    return link(object_file(processor, source));
  }

  static std::unique_ptr<CodeObject> read(std::string_view elf, std::string_view ir = "") {
    return llvm_reader().read(elf, ir, "in.co");
  }

  static Words texts_of(const std::vector<std::uint32_t>& code, std::string_view processor, int wave) {
    Words texts;
    for (const Disassembled& one : llvm_reader().disassemble(std::as_bytes(std::span(code)), processor, wave)) {
      texts.push_back(fmt::format("{} {}", one.bytes, one.text));
    }
    return texts;
  }

  static const Symbol& symbol_of(const CodeObject& object, std::string_view name) {
    return object.symbols.at(std::ranges::find(object.symbols, name, &Symbol::name) - object.symbols.begin());
  }

  /// Of the sample's `s_sleep`.
  static Words source_of_pause(const CodeObject& object) {
    const Symbol& kernel = symbol_of(object, object.kernels.at(0).name);
    std::uint64_t address = kernel.address;
    for (const Disassembled& one : object.disassemble(address, address + kernel.bytes, 64)) {
      if (one.text == "s_sleep 7") return object.source_of(address);
      address += one.bytes;
    }
    return {"no s_sleep"};
  }

  TemporaryFolder folder_;
};

TEST_F(CodeObjectReader, MetadataDescribesTheKernelInEveryVersion) {
  for (const int version : {4, 5, 6}) {
    const auto object = read(compile("gfx942", {fmt::format("-mcode-object-version={}", version)}));
    EXPECT_EQ(object->processor, "gfx942");
    EXPECT_EQ(object->version, version);
    ASSERT_EQ(object->kernels.size(), 1);
    const KernelInfo& kernel = object->kernels[0];
    EXPECT_EQ(kernel.demangled, "sample(float*, Inner, short)");
    EXPECT_EQ(kernel.max_block, 128);
    EXPECT_GT(kernel.vgprs, 0);
    EXPECT_EQ(kernel.parameters->at(0).kind, "global_buffer");
    EXPECT_EQ(kernel.parameters->at(2).offset, 24);
    EXPECT_EQ(kernel.parameters->at(2).bytes, 2);
    EXPECT_THAT(kernel.parameters->at(1).fields, IsEmpty());
    if (version > 4) {
      EXPECT_EQ(kernel.parameters->at(3).kind, "hidden_block_count_x");
    }
  }
}

TEST_F(CodeObjectReader, MetadataGivesTheSizesOfBlockAndCluster) {
  constexpr std::string_view kIr = R"(
define amdgpu_kernel void @k() "amdgpu-cluster-dims"="2,4,1" "amdgpu-flat-work-group-size"="64,64"
    !reqd_work_group_size !{i32 32, i32 2, i32 1} { ret void })";
  const auto object = read(link(object_file("gfx1250", kIr, "in.ll")));
  EXPECT_THAT(object->kernels.at(0).cluster, testing::Optional(ElementsAre(2, 4, 1)));
  EXPECT_THAT(object->kernels.at(0).required_block, testing::Optional(ElementsAre(32, 2, 1)));
}

TEST_F(CodeObjectReader, AKernelNeedsNeitherMetadataNorTheFullSymbolTable) {
  const auto object = read(link(object_file("gfx11-generic", kBareKernel), {"--strip-all"}));
  EXPECT_EQ(object->processor, "gfx11-generic");
  ASSERT_EQ(object->kernels.size(), 1);
  EXPECT_EQ(object->kernels[0].name, "bare");
  EXPECT_EQ(object->kernels[0].parameters.has_value(), false);
  EXPECT_EQ(object->kernels[0].kernarg_bytes, 24);
  ASSERT_EQ(object->symbols.size(), 1);
  EXPECT_THAT(object->source_of(object->symbols[0].address), IsEmpty());
}

TEST_F(CodeObjectReader, IrGivesTheFieldsOfParameters) {
  const std::string elf = compile("gfx942");
  for (const char* const form : {"-S", "-c"}) {
    const auto object = read(elf, compile("gfx942", {"-emit-llvm", form}));
    Words fields;
    for (const KernelParameter& parameter : *object->kernels.at(0).parameters) {
      for (const ParameterField& field : parameter.fields) {
        fields.push_back(
            fmt::format("{}+{} {}{}", field.offset, field.bytes, field.type, field.may_be_padding ? "?" : ""));
      }
    }
    EXPECT_THAT(fields, ElementsAre("0+8 pointer", "0+1 i8?", "1+1 i8?", "2+2 bf16", "8+4 f32", "12+4 f32", "0+2 i16"));
  }
  for (const char* const unreadable : {"define nonsense", "BC\xc0\xde and so on"}) {
    EXPECT_THAT(read(elf, unreadable)->kernels.at(0).parameters->at(0).fields, IsEmpty());
  }
}

TEST_F(CodeObjectReader, BothKindsOfRelocationGiveAnAddressInTheImage) {
  const auto object = read(assemble("gfx942", R"(
.data
.globl shared
.type shared,@object
.type own,@object
shared: .quad own + 1
own: .quad shared + 2, absent
.weak absent
)"));
  const std::uint64_t shared = symbol_of(*object, "shared").address;
  const std::uint64_t own = symbol_of(*object, "own").address;
  EXPECT_THAT(object->relocations,
              testing::UnorderedElementsAre(testing::FieldsAre(shared, own + 1), testing::FieldsAre(own, shared + 2)));
}

TEST_F(CodeObjectReader, RefusalsSayWhatIsWrong) {
  const auto expect_refusal = [](const std::string& elf, const char* cause) {
    EXPECT_THAT([&] { std::ignore = read(elf); }, ThrowsMessage<Error>(AllOf(StartsWith("in.co: "), HasSubstr(cause))));
  };
  expect_refusal(assemble("gfx942", ".data\n.quad _Z6absentv"), "uses 'absent()', which it does not define");
  expect_refusal(assemble("gfx942", ".bss\n.zero 0x50000000"), "beyond the 1024 MiB");
  expect_refusal(object_file("gfx1100", kBareKernel), "ld.lld -shared");
  expect_refusal("s_endpgm", "not an ELF file");
  std::string elf = assemble("gfx1100", kBareKernel);
  elf[48] = '\xfe';  // The low byte of e_flags.
  expect_refusal(elf, "processor number 0xfe");
}

TEST_F(CodeObjectReader, LineTablesGiveInlinedFramesInnermostFirst) {
  for (const char* const form : {"-gdwarf-4", "-gdwarf-5"}) {
    EXPECT_THAT(source_of_pause(*read(compile("gfx942", {form, "-gline-tables-only"}))),
                ElementsAre(EndsWith("sample.hip:6"), EndsWith("sample.hip:8")));
  }
  const std::string relative = fmt::format("-fdebug-prefix-map={}=kernels/", folder_.path(""));
  const std::string object = object_file("gfx942", compile("gfx942", {"-g", "-S", relative}));
  EXPECT_THAT(source_of_pause(*read(link(object, {"--compress-debug-sections=zlib"}))),
              ElementsAre("kernels/sample.hip:6", "kernels/sample.hip:8"));
}

TEST_F(CodeObjectReader, DamagedFilesAreReadOrRefused) {
  const std::string elf = compile("gfx942", {"-gline-tables-only"});
  EXPECT_EQ(llvm_reader().length_at(elf.data()), elf.size());
  for (std::size_t at = 0; at < elf.size(); ++at) {
    EXPECT_THROW(std::ignore = read(elf.substr(0, at)), Error) << at << " bytes";
    std::string damaged = elf;
    damaged[at] = static_cast<char>(~damaged[at]);
    try {
      const auto object = read(damaged);
      for (const Symbol& symbol : object->symbols) std::ignore = object->source_of(symbol.address);
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), StartsWith("in.co: "));
    }
  }
}

TEST_F(CodeObjectReader, HalvesOfRegistersAreNamed) {
  for (const char* const processor : {"gfx1100", "gfx1201", "gfx1250"}) {
    EXPECT_THAT(texts_of({0x7e023880, 0x65020583, 0x7c020581, 0xd5324801, 0x00020702}, processor, 32),
                ElementsAre("4 v_mov_b16_e32 v1.l, 0", "4 v_add_f16_e32 v1.h, v3.h, v2.l",
                            "4 v_cmp_lt_f16_e32 vcc_lo, v1.h, v2.l", "8 v_add_f16_e64 v1.h, v2.h, v3.l op_sel:[1,0,1]"))
        << processor;
  }
}

TEST_F(CodeObjectReader, OpSelOfAnAbsentSourceIsIgnored) {
  EXPECT_THAT(texts_of({0xd5326801, 0x00020702}, "gfx1201", 32),
              ElementsAre("8 v_add_f16_e64 v1.h, v2.h, v3.l op_sel:[1,0,1]"));
}

TEST_F(CodeObjectReader, TheWaveSizeSetsTheWidthOfMasks) {
  EXPECT_THAT(texts_of({0x02020702}, "gfx1201", 32), ElementsAre("4 v_cndmask_b32_e32 v1, v2, v3, vcc_lo"));
  EXPECT_THAT(texts_of({0x02020702}, "gfx1201", 64), ElementsAre("4 v_cndmask_b32_e32 v1, v2, v3, vcc"));
}

TEST_F(CodeObjectReader, AScaledWmmaIsReadAsLlvm22And24WriteIt) {
  for (const std::uint32_t sources : {0x04020501, 0x02020501}) {
    EXPECT_THAT(texts_of({0xcc350000, sources, 0xcc330000, 0x04a23108}, "gfx1250", 32),
                ElementsAre("16 v_wmma_scale_f32_16x16x128_f8f6f4 v[0:7], v[8:23], v[24:39], v[40:47], v1, v2"));
  }
}

TEST_F(CodeObjectReader, DecodingGoesOnAfterAWordThatIsNoInstruction) {
  // The last word is an `s_mov_b32` without its literal.
  EXPECT_THAT(texts_of({0xffffffff, 0xbf82ffff, 0xbe8000ff}, "gfx942", 64),
              ElementsAre("4 ", "4 s_branch 65535", "4 "));
  // An f8f6f4 product with a scalar register as A.
  EXPECT_EQ(texts_of({0xd3ad0272, 0x0649e41b}, "gfx950", 64).at(0), "4 ");
  EXPECT_EQ(texts_of({0xcc331400, 0}, "gfx1250", 32).at(0), "4 ");
  // An `s_barrier_join` with a literal.
  EXPECT_EQ(texts_of({0xbe8052ff, 0}, "gfx1201", 32).at(0), "4 ");
  EXPECT_THROW(texts_of({0}, "gfx700", 64), Error);
}

TEST_F(CodeObjectReader, AnyWordsCanBeDisassembled) {
  std::mt19937 random(1);
  std::vector<std::uint32_t> code(20000);
  std::ranges::generate(code, std::ref(random));
  for (const char* const processor : {"gfx908", "gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1201", "gfx1250"}) {
    std::size_t bytes = 0;
    for (const Disassembled& one : llvm_reader().disassemble(std::as_bytes(std::span(code)), processor, 32)) {
      ASSERT_EQ(one.text.find_first_of("/;\t\n"), std::string::npos) << processor << ": " << one.text;
      bytes += one.bytes;
    }
    EXPECT_EQ(bytes, 4 * code.size()) << processor;
  }
}

TEST_F(CodeObjectReader, ThreadsMayDisassembleAtOnce) {
  const std::vector<std::uint32_t> code(2000, 0x02020702);
  const auto check = [&] { EXPECT_THAT(texts_of(code, "gfx1151", 32), testing::Each(EndsWith("v3, vcc_lo"))); };
  const std::jthread other(check);
  check();
}

class BundleReader : public CodeObjectReader {
 protected:
  void SetUp() override {
    if (!is_installed(kSampleBundler)) GTEST_SKIP() << kSampleBundler.program << " is not installed";
    CodeObjectReader::SetUp();
    if (IsSkipped()) return;
    first_ = assemble("gfx908", kBareKernel);
    second_ = assemble("gfx11-generic", kBareKernel);
  }

  std::string bundle(const Words& flags) {
    const std::string targets =
        "-targets=host-x86_64-unknown-linux-gnu,hipv4-amdgcn-amd-amdhsa--gfx908:xnack-,"
        "hipv4-amdgcn-amd-amdhsa--gfx11-generic";
    return output_of(kSampleBundler, flags,
                     {"-type=o", targets, "-input=/dev/null", "-input=" + folder_.write("first", first_),
                      "-input=" + folder_.write("second", second_), "-output=" + folder_.path("out")});
  }

  static std::string little_endian(std::uint64_t value, std::size_t bytes) {
    return {reinterpret_cast<const char*>(&value), bytes};
  }

  /// One stored block and the Adler-32 sum (RFC 1950, 1951). The bundler uses zlib only where LLVM lacks zstd.
  static std::string zlib_stream(const std::string& content) {
    std::uint32_t low = 1;
    std::uint32_t high = 0;
    for (const char byte : content) {
      low = (low + static_cast<std::uint8_t>(byte)) % 65521;
      high = (high + low) % 65521;
    }
    return "\x78\x01\x01" + little_endian(content.size(), 2) + little_endian(~content.size(), 2) + content +
           little_endian(__builtin_bswap32(high << 16 | low), 4);
  }

  /// The bundler no longer writes version 1.
  static std::string compressed(int version, int method, const std::string& stream, std::size_t expanded) {
    const std::size_t width = version == 3 ? 8 : 4;
    const std::string total = version == 1 ? "" : little_endian(16 + 2 * width + stream.size(), width);
    return "CCOB" + little_endian(version, 2) + little_endian(method, 2) + total + little_endian(expanded, width) +
           little_endian(0, 8) + stream;
  }

  Words every_form() {
    const std::string plain = bundle({});
    const std::string zstd = bundle({"-compress"});
    Words forms{plain, bundle({"-bundle-align=4096"}), zstd};
    for (const int version : {1, 2, 3}) {
      forms.push_back(compressed(version, 0, zlib_stream(plain), plain.size()));
      forms.push_back(compressed(version, 1, zstd.substr(zstd.find("\x28\xb5\x2f\xfd")), plain.size()));
    }
    return forms;
  }

  void expect_bundles(std::string_view bytes, std::size_t count) {
    const std::vector<BundleEntry> entries = llvm_reader().unbundle(bytes, "in.hipfb");
    ASSERT_EQ(entries.size(), 2 * count);
    for (std::size_t i = 0; i < entries.size(); ++i) {
      EXPECT_EQ(entries[i].processor, i % 2 == 0 ? "gfx908" : "gfx11-generic") << "entry " << i;
      EXPECT_TRUE(entries[i].elf == (i % 2 == 0 ? first_ : second_)) << "entry " << i;
    }
  }

  std::string first_;
  std::string second_;
};

TEST_F(BundleReader, EveryFormIsReadAloneInARowAndInAHostFile) {
  const Words forms = every_form();
  std::string row;
  for (const std::string& form : forms) {
    expect_bundles(form, 1);
    EXPECT_EQ(llvm_reader().length_at((form + "what follows").data()), form.size());
    row += form + std::string(row.size() % 3, '\0');
  }
  expect_bundles(row, forms.size());
  const std::string host = fmt::format(".section .hip_fatbin,\"a\"\n.incbin \"{}\"\n", folder_.write("row", row));
  expect_bundles(clang("host.s", host, {"-c"}), forms.size());
}

TEST_F(BundleReader, ACodeObjectStandsForItselfAndOtherFilesAreRefused) {
  EXPECT_THAT(llvm_reader().unbundle(first_, "in.co"), ElementsAre(testing::FieldsAre("gfx908", first_)));
  EXPECT_THAT([&] { std::ignore = llvm_reader().unbundle(clang("host.s", "", {"-c"}), "host.o"); },
              ThrowsMessage<Error>(AllOf(StartsWith("host.o: "), HasSubstr(".hip_fatbin"))));
  EXPECT_EQ(llvm_reader().length_at("C"), std::nullopt);
}

TEST_F(BundleReader, TruncatedBundlesAreRefused) {
  for (const std::string& form : every_form()) {
    for (std::size_t size = 0; size < form.size(); size += size < 40 ? 1 : 97) {
      EXPECT_THROW(std::ignore = llvm_reader().unbundle(form.substr(0, size), "in.hipfb"), Error) << size << " bytes";
    }
  }
}

}  // namespace
}  // namespace wavemma
