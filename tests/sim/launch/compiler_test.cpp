#include "wavemma/sim/launch/compiler/compiler.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "tests/support/refusal.h"
#include "wavemma/io/kernel_file.h"
#include "wavemma/sim/launch/compiler/cache.h"
#include "wavemma/sim/launch/compiler/device_libraries.h"
#include "wavemma/sim/launch/compiler/files.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

const HipSource kStoresWaveSize{"size.hip", "__global__ void size(int* out) { *out = warpSize; }"};

const HipSource kCallsLibraries{"calls.hip", R"(
extern "C" __device__ float __ocml_tanh_f32(float);
extern "C" __device__ int printf(const char*, ...);
__global__ void k(float* x) { printf("%f", __ocml_tanh_f32(*x)); })"};

constexpr const char* kIr = R"(define amdgpu_kernel void @k(ptr addrspace(1) %out) #0 {
  %size = call i32 @llvm.amdgcn.wavefrontsize()
  store i32 %size, ptr addrspace(1) %out
  ret void
}
attributes #0 = { nounwind ATTRIBUTES }
)";

constexpr const char* kAssembly = R"(.amdgcn_target "amdgcn-amd-amdhsa--gfx1201"
.globl k
.p2align 8
.type k,@function
k:
  v_mov_b32 v0, 7
  s_endpgm
.rodata
.amdhsa_kernel k
  .amdhsa_wavefront_size32 1
  .amdhsa_next_free_vgpr 2
  .amdhsa_next_free_sgpr 0
.end_amdhsa_kernel
)";

HipSource ir_with(std::string_view attributes) { return {"k.ll", replace_all(kIr, "ATTRIBUTES", attributes)}; }

std::string listing(const HipSource& source, const HipOptions& options) {
  const std::string text = disassemble(load_kernel_file(source, options).machine_code);
  return text.substr(text.find("Disassembly"));
}

class ScopedVariable {
 public:
  ScopedVariable(const char* name, const std::string& value) : name_(name) {
    if (const char* old = std::getenv(name)) old_ = old;
    setenv(name, value.c_str(), 1);
  }
  ~ScopedVariable() { old_ ? setenv(name_, old_->c_str(), 1) : unsetenv(name_); }

 private:
  const char* name_;
  std::optional<std::string> old_;
};

class Compiler : public testing::Test {
 protected:
  void SetUp() override {
    for (const Tool& tool : {kClang, kLinker, kDisassembler}) {
      if (!is_installed(tool)) GTEST_SKIP() << tool.program << " is not installed";
    }
  }

  TemporaryFolder folder;
  ScopedVariable cache{"WAVEMMA_CACHE", folder.path("cache")};
};

TEST_F(Compiler, GivesEachTargetItsWaveSize) {
  EXPECT_THAT(compile_to_ir(kStoresWaveSize, {.target = "mi300x"}), HasSubstr("store i32 64"));
  EXPECT_THAT(compile_to_ir(kStoresWaveSize, {.target = "gfx1250"}), HasSubstr("store i32 32"));
  EXPECT_THAT(compile_to_ir(kStoresWaveSize, {.target = "gfx1100", .wave = 64}),
              AllOf(HasSubstr("store i32 64"), HasSubstr("+wavefrontsize64")));
  EXPECT_REFUSED(compile_to_ir(kStoresWaveSize, {.target = "gfx942", .wave = 32}), "gfx942 has no wave of 32 lanes");
}

TEST_F(Compiler, LineTablesNameTheSourceAndNoFolderOfOurs) {
  EXPECT_THAT(compile_to_ir(kStoresWaveSize, {.target = "gfx942"}),
              AllOf(HasSubstr("filename: \"size.hip\""), HasSubstr("DILocation(line: 1")));
  EXPECT_THAT(compile_to_code_object(kStoresWaveSize, {.target = "gfx942"}), Not(HasSubstr("wavemma-")));
  EXPECT_THAT(load_kernel_file({"lines.s", kAssembly}, {}).machine_code,
              AllOf(HasSubstr(".debug_line"), HasSubstr("lines.s"), Not(HasSubstr("wavemma-"))));
}

TEST_F(Compiler, ReadsFilesWithAnyNameAndTakesFoldersAndDefinitions) {
  folder.write("my headers/base.h", "constexpr int kBase = 40;");
  const HipOptions options{
      .target = "gfx942", .include_folders = {folder.path("my headers")}, .defines = {"MORE=(1 + 1)"}};
  for (const char* name : {"it's $a (copy).hip", "@k.hip"}) {
    const std::string path =
        folder.write(name, "#include <base.h>\n__global__ void k(int* out) { *out = kBase + MORE; }");
    EXPECT_THAT(compile_to_ir({path}, options), HasSubstr("store i32 42")) << name;
  }
}

TEST_F(Compiler, WritesTheChosenCodeObjectVersion) {
  constexpr int kAbiVersion = 8;  // In the ELF header. Code object version 2 has the number 0.
  for (const int version : {4, 6}) {
    const HipOptions options{.target = "gfx942", .code_object_version = version};
    EXPECT_EQ(compile_to_code_object(kStoresWaveSize, options)[kAbiVersion], version - 2);
  }
  EXPECT_REFUSED(compile_to_code_object(kStoresWaveSize, {.target = "gfx942", .code_object_version = 3}), "4, 5 and 6");
}

TEST_F(Compiler, TheUsersFlagsWin) {
  const HipSource source{"k.hip",
                         "static_assert(__cplusplus > 202002); __global__ void k(float* x) { *x = *x * x[1] + 1; }"};
  EXPECT_THAT(listing(source, {.target = "gfx942", .flags = {"-std=c++23"}}), HasSubstr("v_fma"));
  EXPECT_THAT(listing(source, {.target = "gfx942", .flags = {"-std=c++23", "-ffp-contract=off"}}),
              Not(HasSubstr("v_fma")));
}

TEST_F(Compiler, CodeThroughBitcodeIsThatOfOneStep) {
  if (!find_device_libraries("")) GTEST_SKIP() << "ROCm's device libraries are not installed";
  // A flag for the code generator, here one without effect, makes clang go from source to object.
  const std::string code = listing(kCallsLibraries, {.target = "gfx1201"});
  EXPECT_EQ(code, listing(kCallsLibraries, {.target = "gfx1201", .flags = {"-fno-ident"}}));
  const CompiledCode compiled = compile(kCallsLibraries, Language::kHip, {.target = "gfx1201"});
  EXPECT_THAT(compiled.machine_code, HasSubstr("hidden_hostcall_buffer"));
  EXPECT_EQ(language_of(compiled.ir), Language::kIr);
}

TEST_F(Compiler, TheLibrariesControlsFollowTheFlags) {
  for (const char* name : {"ocml", "oclc_daz_opt_on", "oclc_daz_opt_off", "oclc_finite_only_on", "oclc_finite_only_off",
                           "oclc_isa_version_90a", "oclc_isa_version_940", "oclc_isa_version_1030",
                           "oclc_abi_version_500", "oclc_wavefrontsize64_on"}) {
    folder.write(fmt::format("rocm/amdgcn/bitcode/{}.bc", name), "");
  }
  const auto linked = [&](const Flags& flags) {
    const Flags all = device_library_flags({"gfx950", 64, 6}, {.rocm = folder.path("rocm"), .flags = flags});
    return fmt::to_string(fmt::join(all, " "));
  };
  EXPECT_THAT(linked({}), AllOf(HasSubstr("daz_opt_off"), HasSubstr("finite_only_off"), HasSubstr("isa_version_940"),
                                HasSubstr("abi_version_500"), HasSubstr("wavefrontsize64_on")));
  EXPECT_THAT(linked({"-ffast-math", "-fgpu-flush-denormals-to-zero"}),
              AllOf(HasSubstr("daz_opt_on"), HasSubstr("finite_only_on")));
  EXPECT_THAT(linked({"-ffast-math", "-fno-fast-math"}), HasSubstr("finite_only_off"));
}

TEST_F(Compiler, OnlyAKernelThatCallsTheLibrariesNeedsThem) {
  const ScopedVariable none("WAVEMMA_DEVICE_LIBS", folder.path(""));
  EXPECT_NO_THROW((void)compile_to_code_object(kStoresWaveSize, {.target = "gfx942"}));
  EXPECT_THAT([] { (void)compile_to_code_object(kCallsLibraries, {.target = "gfx942"}); },
              ThrowsMessage<MissingPart>(HasSubstr("rocm-device-libs")));
}

TEST_F(Compiler, TakesTheHeadersOfAGivenRocm) {
  folder.write("include/hip/hip_runtime.h", "#define MARK 1234");
  folder.write("bin/.hipVersion", "HIP_VERSION_MAJOR=6\nHIP_VERSION_MINOR=4\nHIP_VERSION_PATCH=0\n");
  const HipSource source{"k.hip", "#include <hip/hip_runtime.h>\n__global__ void k(int* out) { *out = MARK; }"};
  EXPECT_THAT(compile_to_ir(source, {.target = "gfx942", .rocm = folder.path("")}), HasSubstr("store i32 1234"));
  EXPECT_REFUSED(compile_to_ir(source, {.target = "gfx942", .rocm = folder.path("bin")}), "not a ROCm installation");
}

TEST_F(Compiler, NeverMixesTheBuiltInHeadersWithOthers) {
  folder.write("include/hip/hip_runtime.h", "");
  folder.write("include/hip/only_theirs.h", "");
  folder.write("include/library.h", "");
  const HipSource source{"k.hip", "#include <library.h>\n#include <hip/only_theirs.h>"};
  EXPECT_REFUSED(compile_to_ir(source, {.target = "gfx942", .include_folders = {folder.path("include")}}),
                 "k.hip:2:10: <hip/only_theirs.h> is not built in");
}

TEST_F(Compiler, TheTargetComesFromTheFile) {
  const HipSource ir = ir_with(R"("target-cpu"="gfx1201" "target-features"="+wavefrontsize64")");
  const HipSource bitcode{"k.bc", compile(kStoresWaveSize, Language::kHip, {.target = "gfx1201", .wave = 64}).ir};
  const HipSource assembly{"k.s", kAssembly};
  for (const HipSource& source : {ir, bitcode, assembly}) {
    EXPECT_THAT(load_kernel_file(source, {}).machine_code, HasSubstr("ELF")) << source.name;
    EXPECT_REFUSED(load_kernel_file(source, {.target = "gfx942"}), "was compiled for gfx1201, not for gfx942");
  }
  EXPECT_REFUSED(load_kernel_file(bitcode, {.wave = 32}), "k.bc was compiled for waves of 64, not 32");
  EXPECT_REFUSED(load_kernel_file(assembly, {.wave = 64}), "k.s was compiled for waves of 32, not 64");
  EXPECT_REFUSED(load_kernel_file(ir_with(""), {}), "does not say which GPU");
  EXPECT_REFUSED(load_kernel_file(kStoresWaveSize, {}), "does not say which GPU");
}

TEST_F(Compiler, IrThatNamesNoWaveSizeGetsTheChosenOne) {
  for (const char* attributes : {"", R"("target-features"="+dpp")"}) {
    EXPECT_THAT(listing(ir_with(attributes), {.target = "gfx1100", .wave = 64}), HasSubstr(", 64")) << attributes;
  }
}

TEST_F(Compiler, NewerIrIsToldWhichCodeObjectToPass) {
  const HipSource text{"k.ll", "@x = global float f0x3dcccccd\n"};
  EXPECT_REFUSED(load_kernel_file(text, {.target = "gfx942"}),
                 "an LLVM later than 22, and wavemma compiles with LLVM 22");
  std::string bitcode = compile(kStoresWaveSize, Language::kHip, {.target = "gfx942"}).ir;
  bitcode[20] += 2 << 4;  // The second digit of the writer's version, in 6 bits from bit 36 of byte 16.
  bitcode.resize(100);
  EXPECT_REFUSED(load_kernel_file({"k.bc", bitcode}, {}), "k.bc was written by LLVM 24.");
}

TEST_F(Compiler, NewerAssemblyWorksIfOnlyItsTargetIsSpelledAnotherWay) {
  const std::string text = replace_all(kAssembly, "amdgcn-amd-amdhsa--", "amdgpu12.01-amd-amdhsa-unknown-");
  EXPECT_THAT(listing({"k.amdgcn", text}, {}), HasSubstr("s_endpgm"));
  EXPECT_REFUSED(load_kernel_file({"k.amdgcn", text + ".later_directive"}, {}), "Pass the code object instead");
}

TEST_F(Compiler, AssemblyMayBePreprocessedAndNameHalfRegisters) {
  folder.write("value.h", "#define VALUE 9");
  const std::string text =
      "#include \"value.h\"\n" + replace_all(kAssembly, "v_mov_b32 v0, 7", "v_mov_b16 v1.h, VALUE + MORE");
  // llvm-objdump shows only the word: register 1, the high half, and 0x8b for the constant 11.
  EXPECT_THAT(listing({folder.write("k.S", text)}, {.defines = {"MORE=2"}}), HasSubstr("7F02388B"));
  EXPECT_REFUSED(load_kernel_file({"k.s", kAssembly}, {.defines = {"MORE"}}), "no headers or macros");
  EXPECT_REFUSED(load_kernel_file(ir_with(""), {.defines = {"MORE"}}), "no headers or macros");
}

TEST_F(Compiler, TextAsEditorsSaveItWorks) {
  for (const HipSource& clean : {kStoresWaveSize, ir_with(""), HipSource{"k.s", kAssembly}}) {
    const std::string saved = "\xef\xbb\xbf" + replace_all(*clean.text, "\n", "\r\n");
    std::string utf16 = "\xff\xfe";
    for (const char c : *clean.text) utf16 += {c, '\0'};
    for (const std::string& text : {saved, utf16}) {
      EXPECT_EQ(listing({folder.write(clean.name, text)}, {.target = "gfx1201"}),
                listing(clean, {.target = "gfx1201"}));
    }
  }
}

TEST_F(Compiler, MachineCodeAndUnnamedTextAreKnownByTheirContent) {
  const std::string code = load_kernel_file({"-", kAssembly}, {}).machine_code;
  EXPECT_EQ(load_kernel_file({"misnamed.hip", code}, {}).machine_code, code);
  EXPECT_THAT(listing({"-", kStoresWaveSize.text}, {.target = "gfx942"}), HasSubstr("s_endpgm"));
  EXPECT_REFUSED(load_kernel_file({"k.txt", kAssembly}, {}), "the name must end in");

  const Flags assemble{
      "--target=amdgcn-amd-amdhsa", "-mcpu=gfx1201", "-c", folder.write("k.s", kAssembly), "-o", folder.path("k.o")};
  ASSERT_TRUE(run_tool(kClang, assemble).succeeded);
  EXPECT_THAT(load_kernel_file({folder.path("k.o")}, {}).machine_code, HasSubstr(".dynsym"));
}

TEST_F(Compiler, TakesTheCodeObjectOutOfMlir) {
  const std::string object = R"(#gpu.object<#rocdl.target<chip = "gfx1201">, bin = "\7FELF\02a\\\22\00">)";
  EXPECT_EQ(load_kernel_file({"k.mlir", "gpu.binary @k [" + object + "]"}, {}).machine_code,
            std::string("\177ELF\2a\\\"\0", 9));
  EXPECT_EQ(load_kernel_file({"k.mlir", object + object}, {}).machine_code, std::string("\177ELF\2a\\\"\0", 9));
  EXPECT_REFUSED(load_kernel_file({"k.mlir", object + R"("\7FELF\01")"}, {}), "k.mlir has several code objects");
}

TEST_F(Compiler, SaysWhatIsWrong) {
  const HipOptions options{.target = "gfx942"};
  EXPECT_REFUSED(compile_to_ir({"bad.hip", "\nint x = y;"}, options),
                 "gfx942:\nbad.hip:2:9: error: use of undeclared identifier 'y'");
  EXPECT_REFUSED(compile_to_code_object({"bad.hip", "__device__ void f(); __global__ void k() { f(); }"}, options),
                 "symbol: f()");
  EXPECT_REFUSED(load_kernel_file({"bad.s", "\nv_absent v0"}, options), "\nbad.s:2:1: error");
  EXPECT_REFUSED(load_kernel_file({"x86.ll", "target triple = \"x86_64-linux\""}, options), "must be for amdgcn");
  EXPECT_REFUSED(load_kernel_file({"k.s", ""}, {}), "k.s: the file is empty");
  EXPECT_REFUSED(compile_to_ir({"absent.hip"}, options), "absent.hip: cannot read");
  EXPECT_REFUSED(compile_to_ir(kStoresWaveSize, {.target = "gfx942", .include_folders = {"absent"}}), "does not exist");
  EXPECT_REFUSED(compile_to_ir(kStoresWaveSize, {.target = "gfx942", .defines = {""}}), "NAME=VALUE");
}

/// Compiles one file through a script that counts clang's runs.
class CachedCompiler : public Compiler {
 protected:
  void SetUp() override {
    Compiler::SetUp();
    if (IsSkipped()) return;
    const std::string script = folder.write(
        "clang", fmt::format("#!/bin/sh\necho >> '{}'\nexec '{}' \"$@\"\n", folder.write("runs", ""), path_of(kClang)));
    fs::permissions(script, fs::perms::owner_all);
    clang_.emplace("WAVEMMA_CLANG", script);
    folder.write("first/other.h", "");
    folder.write("second/a $#/value.h", "#define VALUE 1");
    folder.write("k.hip", R"(#include "a $#/value.h"
#if __has_include(<optional.h>)
#include <optional.h>
#endif
__global__ void k(int* out) { *out = VALUE; })");
  }

  std::string ir() {
    return compile_to_ir({folder.path("k.hip")},
                         {.target = "gfx942", .include_folders = {folder.path("first"), folder.path("second")}});
  }
  std::size_t runs() const { return folder.read("runs").size(); }

 private:
  std::optional<ScopedVariable> clang_;
};

TEST_F(CachedCompiler, AHitStartsNoProcess) {
  const std::string first = ir();
  folder.write("second/a $#/value.h", "#define VALUE 1");
  EXPECT_EQ(ir(), first);
  EXPECT_EQ(runs(), 1);
  const ScopedVariable steering("CPATH", folder.path("first"));
  ir();
  EXPECT_EQ(runs(), 2);
}

TEST_F(CachedCompiler, SeesEveryChangeToTheHeaders) {
  EXPECT_THAT(ir(), HasSubstr("store i32 1,"));
  int value = 1;
  // Edited, then hidden by one earlier on the path, then by one beside the source; last, one that was only asked for.
  for (const char* header : {"second/a $#/value.h", "first/a $#/value.h", "a $#/value.h", "second/optional.h"}) {
    folder.write(header, fmt::format("#define VALUE {}", ++value));
    EXPECT_THAT(ir(), HasSubstr(fmt::format("store i32 {},", value))) << header;
  }
}

TEST_F(CachedCompiler, DamageIsAMiss) {
  const std::string first = ir();
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder.path("cache"))) {
    if (entry.is_regular_file()) std::fstream(entry.path()).seekp(200) << "damage";
  }
  EXPECT_EQ(ir(), first);
  EXPECT_EQ(runs(), 2);
}

TEST_F(CachedCompiler, WorksWithoutACache) {
  for (const std::string& place : {std::string(), folder.path("k.hip/not a folder")}) {
    const ScopedVariable none("WAVEMMA_CACHE", place);
    EXPECT_THAT(ir(), HasSubstr("store i32 1,"));
  }
  EXPECT_FALSE(is_present(folder.path("cache")));
}

TEST(CodeCache, EvictsWhatWasUsedLongestAgo) {
  const TemporaryFolder folder;
  const CodeCache cache(folder.path(""), 16 * 2500);  // Two of these entries for each first digit.
  const CompiledCode code{.machine_code = std::string(1000, 'x')};
  for (const char* key : {"a1", "a2"}) {
    cache.store(key, code, {});
    fs::last_write_time(folder.path("code/a/") + key, fs::file_time_type::clock::now() - std::chrono::hours(1));
  }
  EXPECT_TRUE(cache.find("a1"));
  cache.store("a3", code, {});
  EXPECT_TRUE(cache.find("a1") && cache.find("a3"));
  EXPECT_FALSE(cache.find("a2"));
}

TEST(Tools, AnAbsentOneIsAMissingPart) {
  const Tool absent{.program = "wavemma-absent-tool", .variable = "WAVEMMA_ABSENT_TOOL", .package = "its-package"};
  EXPECT_FALSE(is_installed(absent));
  EXPECT_THAT([&] { (void)run_tool(absent, {}); }, ThrowsMessage<MissingPart>(HasSubstr("its-package")));
}

TEST(Tools, ATemporaryFolderLeavesNothing) {
  const std::string path = TemporaryFolder().write("inner/file", "text");
  EXPECT_FALSE(fs::exists(fs::path(path).parent_path().parent_path()));
}

}  // namespace
}  // namespace wavemma
