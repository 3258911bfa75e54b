#include "wavemma/io/tensors/npy.h"

#include "tests/io/scratch.h"
#include "wavemma/io/tensors/tensor_file.h"

namespace wavemma {
namespace {

using namespace std::string_literals;
using testing::HasSubstr;

std::string npy(const std::string& descr, const std::string& shape, const std::string& data,
                const std::string& fortran_order = "False", char version = 1) {
  const std::string header =
      "{'descr': " + descr + ", 'fortran_order': " + fortran_order + ", 'shape': " + shape + ", }\n";
  std::string length(version == 1 ? 2 : 4, '\0');
  length[0] = static_cast<char>(header.size());
  return "\x93NUMPY"s + version + '\0' + length + header + data;
}

class Npy : public InScratchFolder {
 protected:
  /// The tensor or the error. A pipe must give what a file gives.
  std::string read(const std::string& bytes) {
    std::string from_file;
    const std::string error = error_of([&] { from_file = summary(read_tensor(put("a.npy", bytes))); });
    if (from_file.empty()) {
      EXPECT_THROW(std::ignore = read_tensor(piped(bytes)), Error) << error;
    } else {
      EXPECT_EQ(summary(read_tensor(piped(bytes))), from_file);
    }
    return from_file.empty() ? error : from_file;
  }
};

TEST_F(Npy, ReadsEachVersionAndByteOrder) {
  for (const char version : {'\1', '\2', '\3'}) {
    EXPECT_EQ(read(npy("'<f2'", "(1, 2)", "\x00\x3c\x00\xc0"s, "False", version)), "f16 1x2: 1 -2");
    EXPECT_EQ(read(npy("'>f4'", "()", "\x3f\xc0\0\0"s, "False", version)), "f32 scalar: 1.5");
  }
  EXPECT_EQ(read(npy("\">i2\"", "(2L,)", "\xff\xfe\x01\x00"s)), "i16 2: -2 256");
  EXPECT_EQ(read(npy("'<u8'", "(0, 3)", "", "True")), "u64 0x3:");
}

TEST_F(Npy, BoolIsNotTakenForCodes) { EXPECT_EQ(read(npy("'|b1'", "(3,)", "\0\1\xff"s)), "i8 3: 0 1 1"); }

TEST_F(Npy, MlDtypesAreUntypedExceptBfloat16AndE5m2) {
  EXPECT_EQ(read(npy("'<V2'", "(1,)", "\x80\x3f")), "bf16 1: 1");
  EXPECT_EQ(read(npy("'|V2'", "(1,)", "\x80\x3f")), "codes u16 1: 3f80");
  EXPECT_EQ(read(npy("'|V1'", "(1,)", "\x0e")), "codes u8 1: 0e");
  EXPECT_EQ(read(npy("'<f1'", "(2,)", "\x3c\xc0")), "e5m2 2: 1 -2");
}

TEST_F(Npy, FortranOrderBecomesRowMajor) {
  EXPECT_EQ(read(npy("'|u1'", "(2, 3)", "\1\4\2\5\3\6", "True")), "u8 2x3: 1 2 3 4 5 6");

  std::string data;
  for (int k = 0; k < 37; ++k) {
    for (int j = 0; j < 3; ++j) data += {static_cast<char>(j * 37 + k), static_cast<char>(111 + j * 37 + k)};
  }
  const Tensor tensor = read_tensor(put("a.npy", npy("'|u1'", "(2, 3, 37)", data, "True")));
  for (Index i = 0; i < 222; ++i) EXPECT_EQ(tensor.at(i), i);
}

TEST_F(Npy, SaysWhatItCannotHold) {
  EXPECT_THAT(read(npy("'|O'", "(1,)", "")), HasSubstr("a.npy: the array holds pickled"));
  EXPECT_THAT(read(npy("'<c8'", "(1,)", "")), HasSubstr("complex"));
  EXPECT_THAT(read(npy("'<U3'", "(1,)", "")), HasSubstr("strings"));
  EXPECT_THAT(read(npy("'<f16'", "(1,)", "")), HasSubstr("'f16' cannot be read"));
  EXPECT_THAT(read(npy("[('x', '<i4')]", "(1,)", "")), HasSubstr("structured"));
  EXPECT_THAT(read("PK\3\4"), HasSubstr("zip archive"));
  EXPECT_THAT(read("\x80\4\x95"), HasSubstr("pickle"));
}

TEST_F(Npy, DoesNotBelieveItsHeader) {
  EXPECT_THAT(read(npy("'<f4'", "(100000, 100000)", "1234")), HasSubstr("takes 40000000000 bytes, but only 4"));
  EXPECT_THAT(read(npy("'<f4'", "(100000, 100000)", "1234", "True")), HasSubstr("too short"));
  EXPECT_THAT(read(npy("'<f4'", "(4294967296, 4294967296)", "")), HasSubstr("limit of 64 GiB"));
  EXPECT_THAT(read(npy("'<f4'", "(0, 4611686018427387904)", "")), HasSubstr("limit of 64 GiB"));
  EXPECT_THAT(read(npy("'<f4'", "(-1,)", "")), HasSubstr("negative"));
  EXPECT_THAT(read(npy("'<f4'", "(1.5,)", "")), HasSubstr("no valid 'shape'"));
  EXPECT_THAT(read(npy("'|u1'", "(1,)", "1", "1")), HasSubstr("no valid 'fortran_order'"));
  EXPECT_THAT(read(npy("'|u1'", "(1,)", "123")), HasSubstr("2 bytes follow"));
  EXPECT_THAT(read(npy("'|u1'", "(1,)", "1", "False", 4)), HasSubstr("version 4"));
  EXPECT_THAT(read("\x93NUMPY\2\0\xff\xff\xff\xff"s), HasSubstr("more than the limit"));
}

TEST_F(Npy, EveryTruncationIsAnError) {
  const std::string whole = npy("'<f2'", "(2,)", "abcd");
  for (std::size_t size = 0; size < whole.size(); ++size) {
    EXPECT_THAT(read(whole.substr(0, size)), testing::StartsWith("a.npy: ")) << size;
  }
}

TEST_F(Npy, WritesTheBytesThatNumpyWrites) {
  write_tensor("a.npy", tensor_of(kF16, {1, 2}, "abcd"));
  EXPECT_EQ(content_of("a.npy"), "\x93NUMPY\1\0\x76\0{'descr': '<f2', 'fortran_order': False, 'shape': (1, 2), }"s +
                                     std::string(58, ' ') + "\nabcd");
}

TEST_F(Npy, FormatsThatNumpyLacksKeepTheirValues) {
  const auto saved = [](const Tensor& tensor) {
    write_tensor("a.npy", tensor);
    return summary(read_tensor("a.npy"));
  };
  EXPECT_EQ(saved(tensor_of(kBf16, {1}, "\x80\x3f")), "bf16 1: 1");
  EXPECT_EQ(saved(tensor_of(kE5m2, {}, "\xc0")), "e5m2 scalar: -2");
  EXPECT_EQ(saved(tensor_of(kXf32, {1}, "\0\0\x80\x3f"s)), "f32 1: 1");
  EXPECT_EQ(saved(tensor_of(kI4, {3}, "\x07\x08\x0f")), "i8 3: 7 -8 -1");
  EXPECT_EQ(saved(tensor_of(kU4, {1}, "\x0f")), "u8 1: 15");
}

}  // namespace
}  // namespace wavemma
