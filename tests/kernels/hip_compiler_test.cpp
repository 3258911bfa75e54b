#include <filesystem>

#include "tests/kernels/needs.h"
#include "tests/support/refusal.h"

namespace wavemma {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

const HipSource kStoresWaveSize{"size.hip", "__global__ void size(int* out) { *out = warpSize; }"};

using HipCompiler = NeedsCompiler;

TEST_F(HipCompiler, GivesEachTargetItsWaveSize) {
  EXPECT_THAT(compile_to_ir(kStoresWaveSize, {.target = "mi300x"}), HasSubstr("store i32 64"));
  EXPECT_THAT(compile_to_ir(kStoresWaveSize, {.target = "gfx1250"}), HasSubstr("store i32 32"));
  EXPECT_THAT(compile_to_ir(kStoresWaveSize, {.target = "gfx1100", .wave = 64}),
              AllOf(HasSubstr("store i32 64"), HasSubstr("+wavefrontsize64")));
  EXPECT_REFUSED(compile_to_ir(kStoresWaveSize, {.target = "gfx942", .wave = 32}), "gfx942 has no wave of 32 lanes");
}

TEST_F(HipCompiler, LineTablesNameTheSourceAndNoTemporaryFolder) {
  EXPECT_THAT(compile_to_ir(kStoresWaveSize, {.target = "gfx942"}),
              AllOf(HasSubstr("filename: \"size.hip\""), HasSubstr("DILocation(line: 1"), Not(HasSubstr("/source/"))));
}

TEST_F(HipCompiler, ReadsFilesWithAnyNameAndTakesFoldersAndDefinitions) {
  TemporaryFolder folder;
  folder.write("my headers/base.h", "constexpr int kBase = 40;");
  const std::string path =
      folder.write("it's $a (copy).hip", "#include <base.h>\n__global__ void k(int* out) { *out = kBase + MORE; }");
  EXPECT_THAT(
      compile_to_ir({path},
                    {.target = "gfx942", .include_folders = {folder.path("my headers")}, .defines = {"MORE=(1 + 1)"}}),
      HasSubstr("store i32 42"));
}

TEST_F(HipCompiler, WritesTheChosenCodeObjectVersion) {
  constexpr int kAbiVersion = 8;  // In the ELF header. Code object version 2 has the number 0.
  const std::string ir = compile_to_ir(kStoresWaveSize, {.target = "gfx942", .code_object_version = 4});
  EXPECT_EQ(compile_ir_to_code_object(ir, {.target = "gfx942", .code_object_version = 4})[kAbiVersion], 2);
  for (const int version : {4, 5, 6}) {
    EXPECT_EQ(
        compile_to_code_object(kStoresWaveSize, {.target = "gfx942", .code_object_version = version})[kAbiVersion],
        version - 2);
  }
  EXPECT_REFUSED(compile_to_code_object(kStoresWaveSize, {.target = "gfx942", .code_object_version = 3}), "4, 5 and 6");
}

TEST_F(HipCompiler, TakesTheHeadersOfAGivenRocm) {
  TemporaryFolder rocm;
  rocm.write("include/hip/hip_runtime.h", "#define MARK 1234");
  rocm.write("bin/.hipVersion", "HIP_VERSION_MAJOR=6\nHIP_VERSION_MINOR=4\nHIP_VERSION_PATCH=0\n");
  const HipSource source{"k.hip", "#include <hip/hip_runtime.h>\n__global__ void k(int* out) { *out = MARK; }"};
  EXPECT_THAT(compile_to_ir(source, {.target = "gfx942", .rocm = rocm.path("")}), HasSubstr("store i32 1234"));
  EXPECT_REFUSED(compile_to_ir(source, {.target = "gfx942", .rocm = rocm.path("bin")}), "not a ROCm installation");
}

TEST_F(HipCompiler, SaysWhatIsWrong) {
  const HipOptions options{.target = "gfx942"};
  EXPECT_REFUSED(compile_to_ir({"bad.hip", "\nint x = y;"}, options),
                 "\nbad.hip:2:9: error: use of undeclared identifier 'y'");
  EXPECT_REFUSED(compile_to_code_object({"bad.hip", "__device__ void f(); __global__ void k() { f(); }"}, options),
                 "symbol: f()");
  EXPECT_REFUSED(compile_to_ir({"absent.hip"}, options), "absent.hip: cannot read");
  EXPECT_REFUSED(compile_to_ir(kStoresWaveSize, {.target = "gfx942", .include_folders = {"absent"}}), "does not exist");
  EXPECT_REFUSED(compile_to_ir(kStoresWaveSize, {.target = "gfx942", .defines = {""}}), "NAME=VALUE");
}

TEST(Tools, AnAbsentOneIsAMissingPart) {
  const Tool absent{.program = "wavemma-absent-tool", .variable = "WAVEMMA_ABSENT_TOOL", .package = "its-package"};
  EXPECT_FALSE(is_installed(absent));
  EXPECT_THAT([&] { (void)run_tool(absent, {}); }, testing::ThrowsMessage<MissingPart>(HasSubstr("its-package")));
}

TEST(Tools, ATemporaryFolderLeavesNothing) {
  const std::string path = TemporaryFolder().write("inner/file", "text");
  EXPECT_FALSE(std::filesystem::exists(std::filesystem::path(path).parent_path().parent_path()));
}

}  // namespace
}  // namespace wavemma
