#include "wavemma/io/tensors/safetensors.h"

#include "tests/io/scratch.h"
#include "wavemma/io/tensors/tensor_file.h"

namespace wavemma {
namespace {

using testing::HasSubstr;

using Safetensors = InScratchFolder;

std::string file_of(const std::string& header, const std::string& data) {
  return std::string{static_cast<char>(header.size() % 256), static_cast<char>(header.size() / 256)} +
         std::string(6, '\0') + header + data;
}

std::string entry(const std::string& name, const std::string& dtype, const std::string& shape,
                  const std::string& offsets) {
  return '"' + name + R"(":{"data_offsets":[)" + offsets + R"(],"dtype":")" + dtype + R"(","shape":[)" + shape + "]}";
}

std::string single(const std::string& dtype, const std::string& shape, const std::string& data) {
  return file_of("{" + entry("x", dtype, shape, "0," + std::to_string(data.size())) + "}", data);
}

std::string model() {
  return file_of(R"({"__metadata__":{"k":"[[[[[[[[[\"[["},)" + entry("a/b:c.w", "I8", "2", "1,3") + "," +
                     entry("bias", "U8", "", "0,1") + "," + entry("z", "U8", "1", "3,4") + "}",
                 "\1\2\xff\4");
}

TEST_F(Safetensors, ReadsTheSmallFloats) {
  const auto read = [](const std::string& bytes) { return summary(read_tensor(put("a.safetensors", bytes))); };
  EXPECT_EQ(read(single("BF16", "1", "\x80\x3f")), "bf16 1: 1");
  EXPECT_EQ(read(single("F8_E4M3", "1", "\xc0")), "e4m3fn 1: -2");
  EXPECT_EQ(read(single("F8_E4M3FNUZ", "1", "\xc8")), "e4m3fnuz 1: -2");
  EXPECT_EQ(read(single("F8_E5M2", "1", "\xc0")), "e5m2 1: -2");
  EXPECT_EQ(read(single("F8_E5M2FNUZ", "1", "\xc4")), "e5m2fnuz 1: -2");
  EXPECT_EQ(read(single("F8_E8M0", "1", "\x80")), "e8m0 1: 2");
  EXPECT_EQ(read(single("F4", "1,4", "\x21\xf3")), "e2m1 1x4: 0.5 1 1.5 -6");
}

TEST_F(Safetensors, FindsATensorByName) {
  EXPECT_EQ(summary(read_tensor(put("m.safetensors", model()) + ":a/b:c.w")), "i8 2: 2 -1");
  EXPECT_EQ(summary(read_tensor(put("m.bin", model()) + ":bias")), "u8 scalar: 1");
  EXPECT_EQ(summary(read_tensor(piped(model()) + ":z")), "u8 1: 4");
  EXPECT_THAT(error_of([] { return read_tensor("m.safetensors:bais"); }), HasSubstr("nearest are bias, "));
  EXPECT_THAT(error_of([] { return read_tensor("m.safetensors"); }), HasSubstr("holds 3 tensors"));
}

TEST_F(Safetensors, SeeksPastOtherTensors) {
  put("m.safetensors", file_of("{" + entry("big", "U8", "4294967296", "0,4294967296") + "," +
                                   entry("x", "U8", "1", "4294967296,4294967297") + "}",
                               ""));
  std::filesystem::resize_file("m.safetensors", std::filesystem::file_size("m.safetensors") + (Index{1} << 32));
  std::ofstream("m.safetensors", std::ios::app) << '\7';
  EXPECT_EQ(summary(read_tensor("m.safetensors:x")), "u8 1: 7");
}

TEST_F(Safetensors, DoesNotBelieveItsHeader) {
  const auto error = [](const std::string& bytes) {
    return error_of([&] { return read_tensor(put("a.safetensors", bytes)); });
  };
  EXPECT_THAT(error(single("F32", "2", "abcd")),
              HasSubstr("a.safetensors: tensor 'x' is 2 of F32, which does not match"));
  EXPECT_THAT(error(single("F4", "3", "a")), HasSubstr("does not match"));
  EXPECT_THAT(error(single("U8", "4294967296,4294967296", "")), HasSubstr("limit"));
  EXPECT_THAT(error(single("U8", "-1", "")), HasSubstr("no valid 'shape'"));
  EXPECT_THAT(error(single("C64", "1", "abcdefgh")), HasSubstr("dtype C64"));
  EXPECT_THAT(error(single("U8", "1", "a") + "b"), HasSubstr("too long"));
  EXPECT_THAT(error(file_of("{" + entry("x", "U8", "1", "1,0") + "}", "a")), HasSubstr("no valid 'data_offsets'"));
  EXPECT_THAT(error(file_of("{" + entry("x", "U8", "1", "1,2") + "}", "ab")), HasSubstr("starts at offset 1"));
  EXPECT_THAT(error(file_of(R"({"x":3})", "")), HasSubstr("no valid 'dtype'"));
  EXPECT_THAT(error(file_of("{", "")), HasSubstr("not valid JSON"));
  EXPECT_THAT(error(file_of("{}", "")), HasSubstr("no tensor"));
  EXPECT_THAT(error(file_of(std::string(5000, '['), "")), HasSubstr("nested more than 8 deep"));
  EXPECT_THAT(error(file_of("{" + entry("x", "F16", "1", "0,2") + "," + entry("x", "BF16", "1", "0,2") + "}", "ab")),
              HasSubstr(R"(key "x" is given twice)"));
  EXPECT_THAT(error("version 1 of a text file"), HasSubstr("not a safetensors file"));
}

TEST_F(Safetensors, EveryTruncationIsAnError) {
  for (std::size_t size = 0; size < model().size(); ++size) {
    const std::string start = model().substr(0, size);
    EXPECT_THROW(std::ignore = read_tensor(put("m.safetensors", start) + ":bias"), Error) << size;
    EXPECT_THROW(std::ignore = read_tensor(piped(start) + ":bias"), Error) << size;
  }
}

TEST_F(Safetensors, WritesAlignedTensorsAndMetadata) {
  const Tensor fp4 = tensor_of(kE2m1, {2}, "\1\2");
  const Tensor odd_fp4 = tensor_of(kE2m1, {1}, "\3");
  const Tensor int4 = tensor_of(kI4, {1}, "\x0e");
  const Tensor wide = tensor_of(kXf32, {1, 1}, "wxyz");
  OutputFile file("m.safetensors");
  write_safetensors(file, std::vector<NamedTensor>{{"a", &fp4}, {"b", &odd_fp4}, {"c", &int4}, {"d", &wide}},
                    {{"k", "v"}});
  file.commit();

  std::string header = R"({"__metadata__":{"k":"v","wavemma.format.b":"e2m1"},)" + entry("a", "F4", "2", "4,5") + "," +
                       entry("b", "U8", "1", "5,6") + "," + entry("c", "I8", "1", "6,7") + "," +
                       entry("d", "F32", "1,1", "0,4") + "}";
  while (header.size() % 8 != 0) header += ' ';
  EXPECT_EQ(content_of("m.safetensors"), file_of(header, "wxyz\x21\3\xfe"));
}

TEST_F(Safetensors, WritingLosesNoTensor) {
  const Tensor tensor = tensor_of(kU8, {1}, "a");
  put("m.safetensors", model());
  EXPECT_THAT(error_of([&] { write_tensor("m.safetensors:extra", tensor); }), HasSubstr("would lose"));
  EXPECT_EQ(content_of("m.safetensors"), model());

  OutputFile file("n.safetensors");
  EXPECT_THROW(write_safetensors(file, std::vector<NamedTensor>{{"a", &tensor}, {"a", &tensor}}), Error);
}

}  // namespace
}  // namespace wavemma
