#include "wavemma/io/tensors/tensor_file.h"

#include "tests/io/scratch.h"
#include "wavemma/io/files/input_file.h"

namespace wavemma {
namespace {

using namespace std::string_literals;
using testing::HasSubstr;

using TensorFile = InScratchFolder;

std::string read_error(const std::string& spec) {
  return error_of([&] { return read_tensor(spec); });
}

TEST(Tensor, MatricesAreTheLastTwoDimensions) {
  const Tensor tensor = tensor_of(kU8, {2, 1, 2, 2}, "\1\2\3\4\5\6\7\x08");
  EXPECT_EQ(tensor.batches(), 2);
  EXPECT_EQ(summary(to_tensor(Matrix(tensor.matrix(1)))), "u8 2x2: 5 6 7 8");
  EXPECT_THROW(std::ignore = tensor.matrix(2), Error);
  EXPECT_EQ(summary(to_tensor(Matrix(tensor_of(kU8, {2}, "\1\2").matrix()))), "u8 1x2: 1 2");
}

TEST_F(TensorFile, RawDataMustFitItsFormatAndShape) {
  put("a.bin", "\x80\x3f\x00\xc0"s);
  EXPECT_EQ(summary(read_tensor("a.bin:bf16:2x1")), "bf16 2x1: 1 -2");
  EXPECT_EQ(summary(read_tensor(piped("\x80\x02") + ":u8:2")), "u8 2: 128 2");
  EXPECT_THAT(read_error("a.bin:bf16:2x2"), HasSubstr("takes 8 bytes, but only 4"));
  EXPECT_THAT(read_error("a.bin:bf16:1"), HasSubstr("2 bytes follow"));
  EXPECT_THAT(read_error("a.bin:fp4:2x2"), HasSubstr("entry [0][0] is 0x80, too wide"));
  EXPECT_THAT(read_error("a.bin"), HasSubstr("a.bin:bf16:64x64"));
  EXPECT_THAT(read_error("a.bin:bf17:2"), HasSubstr("unknown number format 'bf17'"));
  EXPECT_THAT(read_error("a.bin:bf16:2x"), HasSubstr("'2x' is not a shape"));
  EXPECT_THAT(read_error("a.bin:bf16:2:2"), HasSubstr("one too many"));
}

TEST_F(TensorFile, ASuffixIsNeverIgnored) {
  write_tensor("a.npy", tensor_of(kU16, {2}, "\x80\x3f\x00\xc0"s));
  EXPECT_EQ(summary(read_tensor("a.npy:bf16:2x1")), "bf16 2x1: 1 -2");
  EXPECT_THAT(read_error("a.npy:f32"), HasSubstr("holds u16, not f32"));
  EXPECT_THAT(read_error("a.npy:3"), HasSubstr("shape is 2, not 3"));
  EXPECT_THAT(read_error("a.npy:hex"), HasSubstr("only for text"));
  put("a.txt", "4000 4200\n");
  EXPECT_EQ(summary(read_tensor("a.txt:hex")), "codes u16 1x2: 4000 4200");
  EXPECT_EQ(summary(read_tensor("a.txt:f16:hex")), "f16 1x2: 2 3");
  EXPECT_EQ(summary(read_tensor("a.txt:bf16")), "bf16 1x2: 4000 4192");
  EXPECT_THAT(error_of([] { write_tensor("b.bin:i8:1", tensor_of(kU8, {1}, "a")); }), HasSubstr("is u8:1"));
}

TEST_F(TensorFile, AnExistingNameWithAColonWins) {
  put("a.txt", "1");
  put("a.txt:hex", "2");
  put("12:30", "10");
  EXPECT_EQ(summary(read_tensor("a.txt:hex")), "f64 1x1: 2");
  EXPECT_EQ(summary(read_tensor("12:30:hex")), "codes u8 1x1: 10");
  EXPECT_THAT(read_error("b.npy:f16"), HasSubstr("b.npy: cannot open: No such file"));
}

TEST_F(TensorFile, TellsFilesFromInlineText) {
  for (const char* spec : {"-", "missing.npy", "m.safetensors:a,b", "dir/a", "a.dat", "."}) {
    EXPECT_TRUE(names_a_file(spec)) << spec;
  }
  for (const char* text : {"1.5", "-1", "1.e5", "0x1.8p3", "0x1.ap3", "1. nan", "1 2; 3 4", "[[1.]]", "inf"}) {
    EXPECT_FALSE(names_a_file(text)) << text;
  }
  EXPECT_EQ(summary(read_tensor_or_text("1,2;3,4", "--a")), "f64 2x2: 1 2 3 4");
  EXPECT_THAT(read_error(put("a.csv", "1,2;3,4")), HasSubstr("decimal commas"));
}

TEST_F(TensorFile, TheExtensionChoosesWhatIsWritten) {
  const auto written = [](const std::string& spec) {
    write_tensor(spec, tensor_of(kE4m3Fn, {2, 2}, "\x38\xc0\x30\x7f"));
    return content_of(output_path(spec));
  };
  EXPECT_EQ(written("a.csv"), "1.0,-2.0\n0.5,nan\n");
  EXPECT_EQ(written("a.TSV"), "1.0\t-2.0\n0.5\tnan\n");
  EXPECT_EQ(written("a.txt:hex"), "0x38 0xc0\n0x30 0x7f\n");
  EXPECT_EQ(written("a.bin"), "\x38\xc0\x30\x7f");
  EXPECT_EQ(written("a.dat:fp8:2x2"), "\x38\xc0\x30\x7f");
  EXPECT_THAT(written("a.safetensors:d"), HasSubstr(R"({"d":)"));
  EXPECT_THAT(written("a"), HasSubstr("NUMPY"));
  EXPECT_THAT(error_of([] { return open_tensor_output("a.npz"); }), HasSubstr("cannot tell what to write"));
}

TEST_F(TensorFile, TextKeepsEveryBf16ValueAndTheShape) {
  Tensor tensor = tensor_of(kBf16, {2, 4, 32, 256}, std::string(2 << 16, '\0'));
  for (Index code = 0; code < 1 << 16; ++code) tensor.set(code, (code & 0x7fff) > 0x7f80 ? 0x7fc0 : code);
  write_tensor("a.txt", tensor);
  const Tensor back = read_tensor("a.txt:bf16");
  EXPECT_EQ(back.shape, tensor.shape);
  EXPECT_TRUE(back.bytes == tensor.bytes);
}

TEST_F(TensorFile, KnowsWhenAnOutputIsAnInput) {
  put("m.safetensors", "");
  EXPECT_TRUE(overwrites("./m.safetensors:d", "m.safetensors:a"));
  EXPECT_FALSE(overwrites("d.npy", "m.safetensors:a"));
  EXPECT_FALSE(overwrites("-", "-"));
}

TEST_F(TensorFile, TextFilesComeAsUtf8WithinALimit) {
  EXPECT_EQ(read_text_file(put("a", "\xef\xbb\xbfx\r\ny\rz")), "x\ny\nz");
  EXPECT_EQ(read_text_file(put("a", "\xff\xfe\xe9\0\x3d\xd8\x00\xde"s)), "\xc3\xa9\xf0\x9f\x98\x80");
  EXPECT_EQ(read_text_file(piped("\0x\0\r\0\n"s)), "x\n");
  EXPECT_THAT(error_of([] { return read_text_file(put("a", "12345"), 4); }), HasSubstr("limit of 4 bytes"));
  EXPECT_THAT(error_of([&] { return read_text_file(piped("12345"), 4); }), HasSubstr("limit of 4 bytes"));
  EXPECT_THAT(error_of([] { return read_text_file(put("a", "x\ny\1")); }), HasSubstr("line 2 has the byte 0x01"));
}

}  // namespace
}  // namespace wavemma
