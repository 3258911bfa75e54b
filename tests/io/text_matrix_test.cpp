#include "wavemma/io/text/text_matrix.h"

#include <utility>

#include "tests/io/scratch.h"

namespace wavemma {
namespace {

using namespace std::string_literals;
using testing::HasSubstr;

/// The tensor or the error.
std::string parse(const std::string& text, ReadOptions options = {}) {
  try {
    return summary(parse_text_matrix(text, "m", options));
  } catch (const Error& error) {
    return error.what();
  }
}

void expect_errors(const std::vector<std::pair<std::string, std::string>>& cases) {
  for (const auto& [text, message] : cases) EXPECT_THAT(parse(text), HasSubstr(message)) << text;
}

TEST(TextMatrix, ManySpellingsGiveOneMatrix) {
  for (const char* text : {
           "1.5,-2\n3,4",
           "1.5\t-2\r\n\r\n3\t4\r\n",
           "  1.5   -2 # note\n# 9 9\n +3 4e0\n",
           "\xef\xbb\xbf\"1.5\", \"-2\",\n3, 4,\n,,\n",
           "1,5;-2\n3;4\n",
           "sep=;\n\"1,5\";-2;\n3;4,0;\n",
           "1.5\xc2\xa0\xe2\x88\x92\x32\n3 4\n",
           "0x1.8p0 -0X1P+1\n0x3p0 0x.8p3\n",
           "1.5 -2; 3 4",
           "1.5,-2;3,4;",
           "1.5 -2;\n3 4;\n",
           "```csv\n1.5,-2\n3,4\n```\n",
           "Layer 3 weights\n1.5 -2\n3 4\n",
           "Weights [kg],\n,\nx[0],x[1]\n1.5,-2\n3,4\n",
           ",,\n,1.5,-2\n,3,4\n",
           ",0,1\n0,1.5,-2.0\n1,3.0,4.0\n",
           ",a,b\nfirst,1.5,-2\nsecond,3,4\n",
           "#,a,b\n1,1.5,-2\n2,3,4\n",
           "     0    1\n0  1.5 -2.0\n1  3.0  4.0\n",
           "     a    b\n0  1.5 -2.0\n1  3.0  4.0\n",
           "[[ 1.5\n  -2. ]\n [ 3.   4. ]]\n",
           "0    1\n0  1.5 -2.0\n1  3.0  4.0\n",
           "[[1.5, -2], [3, 4]]",
           "[1.5 -2]\n[3 4]\n",
           "A = [1.5 -2; 3 4];",
           "{{1.5, -2}, {3, 4},}",
           "array([[ 1.5, -2. ],\n       [ 3. ,  4. ]])",
           "Parameter containing:\ntensor([[1.5, -2.],\n [3., 4.]], device='cuda:0', grad_fn=<MmBackward0>)",
       }) {
    EXPECT_EQ(parse(text), "f64 2x2: 1.5 -2 3 4") << text;
  }
}

TEST(TextMatrix, ShapesAndSpecialValues) {
  EXPECT_EQ(parse("NaN -Infinity inf -0"), "f64 1x4: nan -inf inf -0");
  EXPECT_EQ(parse("[1 2]"), "f64 2: 1 2");
  EXPECT_EQ(parse("1;2"), "f64 2x1: 1 2");
  EXPECT_EQ(parse("1;2\n"), "f64 1x2: 1 2");
  EXPECT_EQ(parse("[[[1] [2]]\n\n [[3] [4]]]"), "f64 2x2x1: 1 2 3 4");
}

TEST(TextMatrix, NumbersThatMerelyCountAreData) {
  EXPECT_EQ(parse("0,1\n2,3\n"), "f64 2x2: 0 1 2 3");
  EXPECT_EQ(parse("a,b\n0,5\n1,6\n"), "f64 2x2: 0 5 1 6");
  EXPECT_EQ(parse("My weights\n0 5 6\n1 7 8\n"), "f64 2x3: 0 5 6 1 7 8");
  EXPECT_EQ(parse(" Weights\n0 5\n1 7\n"), "f64 2x2: 0 5 1 7");
}

TEST(TextMatrix, APrintedDtypeGivesTheFormat) {
  EXPECT_EQ(parse("array([0.1], dtype=float16)"), "f16 1: 0.099975586");
  EXPECT_EQ(parse("tensor([[1.]], dtype=torch.bfloat16)"), "bf16 1x1: 1");
  EXPECT_EQ(parse("array([-2], dtype=dtype(int4))"), "i4 1: -2");
  expect_errors({{"array([300], dtype=int8)", "'300' is not a value of i8"},
                 {"array([1], dtype=complex64)", "unknown number format"}});
}

TEST(TextMatrix, CodeThatComputesWithTheListIsRefused) {
  expect_errors({{"np.array([[1, 2], [3, 4]]).transpose()", "'.transpose()' follows the list"},
                 {"np.array([1, 2], dtype=float16).reshape(2, 1)", "'.reshape(2, 1)' follows"},
                 {"torch.tensor(np.array([[1, 2]]).T)", "'.T)' follows"},
                 {"np.array([1, 2] * 2)", "'* 2)' follows"},
                 {"A = 0.5 * np.array([1, 2])", "'0.5 * np.array(' stands before the list"},
                 {"-np.array([1, 2])", "stands before"},
                 {"np.transpose([[1, 2]])", "'transpose' stands before"},
                 {"np.matmul([[1]], [[2]])", "'matmul' stands before"},
                 {"np.matrix_transpose([[1, 2]])", "stands before"},
                 {"np.abs(np.array([1, 2]))", "'abs' stands before"},
                 {"torch.tensor([[1, 2]]).cuda().t()", "'.t()' follows"},
                 {"torch.tensor([1, 2]).to(x)", "'.to(x)' follows"},
                 {"torch.tensor([1, 2], dtype=torch.float16).bfloat16()", "converted twice, to f16 and to bf16"},
                 {"A = -[1 2]", "'-' stands before"}});
  for (const char* text :
       {"A (row-major): [1, 2]", "**A** [1, 2]", "w-1 = torch.tensor(np.array([1, 2]), device='cpu')",
        "tf.Tensor(\n[1. 2.], shape=(2,), dtype=float64)", "torch.tensor([1, 2]).to('cuda:0').contiguous()",
        "torch.from_numpy(np.array([1, 2]).copy()).cuda();", "A = ([1, 2])", "pd.Series([1, 2])"}) {
    EXPECT_EQ(parse(text), "f64 2: 1 2") << text;
  }
}

TEST(TextMatrix, AConversionGivesTheFormat) {
  for (const char* text :
       {"np.float16([1, 2049])", "np.array([1, 2049]).astype(np.float16)", "torch.tensor([1, 2049]).half().cuda()",
        "torch.tensor([1, 2049]).to(torch.float16).float()"}) {
    EXPECT_EQ(parse(text), "f16 2: 1 2048") << text;
  }
}

TEST(TextMatrix, LongIntegersKeepEveryDigit) {
  EXPECT_EQ(parse("array([9007199254740993, -9223372036854775808], dtype=int64)"),
            "i64 2: 9007199254740993 -9223372036854775808");
  EXPECT_EQ(parse("18446744073709551615", {.stated = &kU64}), "u64 1x1: 18446744073709551615");
  EXPECT_THAT(parse("-9223372036854775809", {.stated = &kI64}), HasSubstr("is not a value of i64"));
}

TEST(TextMatrix, AMistypedRowIsNeverATitle) {
  for (const char* text : {"1,2x\n3,4\n", "x,2\n3,4\n", "1.O 2.O\n3 4\n", "l.5\n2\n", "1\n2 3\n", "NA,NA\n3,4\n",
                           "#N/A,2\n3,4\n", ",2\n3,4\n", "nan 2\n3,4\n", "nan,2\n3 4\n", "Row = 1 2\n3 4\n",
                           "c0 bc\n38 40\n", "oops; 1 2", "1 2\n[3 4]\n", "1 2\nx y\n3 4\n", "1 2\n3 4\nend\n"}) {
    EXPECT_THROW(std::ignore = parse_text_matrix(text, "m"), Error) << text;
  }
}

TEST(TextMatrix, ErrorsNameLineValueAndFix) {
  expect_errors({{"# note\n\n1,2\n3,4x\n", "m, line 4: '4x' is not a number; write"},
                 {"1 2\n3\n", "line 2: this row has 1 values, but the first row ('1 2') has 2"},
                 {"1,2\n3,4\n5", "line 3: this row has 1 values"},
                 {"1,,3\n", "a cell is empty"},
                 {"1,2\n,\n3,4\n", "line 2: this row has no values"},
                 {"a,b\n1,\n2,\n", "column 'b' has no value"},
                 {"1e999", "range of f64"},
                 {"+-1", "not a number"},
                 {"[[1 2]\n ...\n [3 4]]", "line 2: '...' stands for values"},
                 {"[[1 2]\n [3]]", "line 2: the lists are ragged"},
                 {"[[1 2]\n [3 4", "line 2: this '[' is never closed"},
                 {"[1,,2]", "a number is missing"},
                 {"array([1])\narray([2])", "follows the list"},
                 {std::string(100'000, '['), "nest too deeply"},
                 {"[]", "no numbers"},
                 {"# nothing\n", "no numbers"},
                 {"1\0\0\0\0"s, "not UTF-8"}});
}

TEST(TextMatrix, AmbiguityIsAnError) {
  expect_errors({{"1,2;3,4\n", "decimal commas"},
                 {"1,234;5\n6;7\n", "'1,234' may have a decimal mark or a thousands separator"},
                 {"1.234;5\n6;7\n", "thousands separator"},
                 {"2.000\t5\n", "thousands separator"},
                 {"1,5;2.5\n3;4\n", "one decimal mark"},
                 {"0,1\n0.5,2.0\n", "column numbers of pandas"},
                 {",b\n1.5,2\n3.5,4\n", "an index or data"},
                 {"a b\n0 1.5 2.0\n1 3.0 4.0\n", "an index or data"},
                 {"3e00 4000", "'3e00' may be a decimal or a hex code"},
                 {"0000 4000", ":hex"},
                 {"38 4a", ":hex"}});
  EXPECT_EQ(parse("1,234;0,5\n6;7\n"), "f64 2x2: 1.234 0.5 6 7");
}

TEST(TextMatrix, AnUnmarkedHeaderOrIndexIsNeverReadAsValues) {
  expect_errors({{"0\n0.125\n-0.25\n", "column numbers of pandas"},
                 {"0,0.125\n1,-0.25\n", "first column counts the rows"},
                 {"Weights\n0 0.5 7 1\n1 2 8 1\n2 3 9 1\n", "first column counts the rows"},
                 {"1\t0.5\n2\t1.5\n3\t2.5\n", "write 1.0 for data"},
                 {"1,5\n0,05\n", "'0,05' may be two numbers or have a decimal comma"}});
  EXPECT_EQ(parse("0.0\n0.125\n"), "f64 2x1: 0 0.125");
  EXPECT_EQ(parse(",0\n0,0.125\n1,-0.25\n"), "f64 2x1: 0.125 -0.25");
  EXPECT_EQ(parse("0.0,0.5\n1,1.5\n"), "f64 2x2: 0 0.5 1 1.5");
  EXPECT_EQ(parse("0 0.5; 1 1.5"), "f64 2x2: 0 0.5 1 1.5");
}

TEST(TextMatrix, OctaveAndMatrixMarketAreReadOnlyWhereLinesAreRows) {
  const std::string a = "# name: A\n# type: matrix\n# rows: 2\n# columns: 2\n 5 2\n 3 4\n\n\n";
  EXPECT_EQ(parse(a), "f64 2x2: 5 2 3 4");
  expect_errors(
      {{a + "# name: B\n# type: matrix\n 5 6\n", "line 9: this Octave file holds several variables ('A', 'B')"},
       {"# name: S\n# type: sparse matrix\n# nnz: 2\n1 1 5\n2 2 6\n", "'S' (sparse matrix)"},
       {"# name: D\n# type: diagonal matrix\n5\n6\n", "'D' (diagonal matrix)"},
       {"%%MatrixMarket matrix coordinate real general\n3 3 1\n1 1 0.5\n", "a MatrixMarket file"}});
}

TEST(TextMatrix, HexCodesAreUntyped) {
  EXPECT_EQ(parse("0x3c00 0\n0XBC00 0x1\n"), "codes u16 2x2: 3c00 0000 bc00 0001");
  EXPECT_EQ(parse("bc00 fc00\n4000 4200\n"), "codes u16 2x2: bc00 fc00 4000 4200");
  EXPECT_EQ(parse("c0 bc\n38 40\n", {.hex = true}), "codes u8 2x2: c0 bc 38 40");
  EXPECT_EQ(parse("0x1 0x0", {&kF32}), "codes u32 1x2: 00000001 00000000");
  EXPECT_THAT(parse("0x3c00", {&kF32}), HasSubstr("have 16 bits, but f32 has 32"));
  EXPECT_THAT(parse("0x10", {&kE2m1}), HasSubstr("too wide for the 4 bits of e2m1"));
  expect_errors({{"0x3c00 1", "cannot be mixed"}, {"0x10000000000000000", "too wide"}, {"-0x10", "not a number"}});
}

TEST(TextMatrix, DecimalsAreRoundedOnce) {
  const auto narrowed = [](const char* text, const Format& format) {
    return encode(format, decode(kF64, parse_text_matrix(text, "m", {&format}).at(0)));
  };
  // 1 + 2^-11 and 1 + 3 * 2^-11 lie midway between f16 values.
  EXPECT_EQ(narrowed("1.00048828125", kF16), 0x3c00);
  EXPECT_EQ(narrowed("1.00048828125000000000001", kF16), 0x3c01);
  EXPECT_EQ(narrowed("1.00146484375", kF16), 0x3c02);
  EXPECT_EQ(narrowed("-1.00146484374999999999999", kF16), 0xbc01);
  EXPECT_EQ(narrowed("0x1.00000100000000000001p0", kF32), 0x3f800001);
  EXPECT_EQ(parse("0.1", {&kF16}), "f64 1x1: 0.1");
}

}  // namespace
}  // namespace wavemma
