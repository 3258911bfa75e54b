#include "wavemma/io/register_dump.h"

#include <fmt/core.h>

#include "tests/support/refusal.h"

namespace wavemma {
namespace {

using testing::HasSubstr;

/// `v0=3c00*31,0 s4=7f`: each register's runs of equal words.
std::string reading_of(std::string_view text) {
  std::string reading;
  for (const auto& [name, words] : parse_register_dump(text, "dump").registers) {
    reading += (reading.empty() ? "" : " ") + to_string(name);
    for (auto run = words.begin(); run != words.end();) {
      const auto end = std::find_if(run, words.end(), [&](std::uint32_t word) { return word != *run; });
      reading += fmt::format("{}{:x}", run == words.begin() ? '=' : ',', *run);
      if (end - run > 1) reading += fmt::format("*{}", end - run);
      run = end;
    }
  }
  return reading;
}

std::string repeated(std::string_view text, int count) {
  std::string all;
  for (int i = 0; i < count; ++i) all += text;
  return all;
}

TEST(RegisterDump, ReadsInfoRegisters) {
  const std::string text = R"(Thread 5 "gemm" hit Breakpoint 1, with lanes [0-63], gemm (a=0x7f10) at gemm.hip:12
12	  acc = mma(a, b, acc);
(gdb) info registers
v0             {0x3c00 <repeats 64 times>}
v1             {0x1, 0x2 <repeats 3 times>, 0xffffffff <repeats 60 times>}
v2             <unavailable>
--Type <RET> for more, q to quit, c to continue without paging--c
a5             {0x0 <repeats 63 times>, 0x7}
s4             0x7f                127
s5             0xffffffff          -1
pc             0x7ffff6a1          0x7ffff6a1 <gemm(float*)+120>
exec           0xffffffffffffffff  18446744073709551615
vcc            0x0                 0
status         0x12460             [ SPI_PRIO=0 TRAP_EN VALID ]
mode           0x8003c1            [ FP_ROUND.32=PLUS_INF DX10_CLAMP IEEE FP16_OVFL ]
)";
  EXPECT_EQ(reading_of(text), "v0=3c00*64 v1=1,2*3,ffffffff*60 a5=0*63,7 s4=7f s5=ffffffff");
  EXPECT_EQ(parse_register_dump(text, "dump").mode, (Mode{.fp16_ovfl = true, .fp_round = 1, .fp_denorm = 12}));
  EXPECT_EQ(parse_register_dump("v0: 0", "dump").mode, std::nullopt);
}

TEST(RegisterDump, NamesPrintedValuesByTheirCommand) {
  EXPECT_EQ(reading_of(R"((gdb) p/x $v0
$1 = {0x10 <repeats 32 times>}
(gdb) print $v1
$2 = {10 <repeats 31 times>, -1}
(gdb) p tile
$3 = {n = 4,
  v2 = 7}
(gdb) p $v3[2]
$4 = 5
(gdb) p $s2
$5 = 127
1: /x $a0 = {0x5 <repeats 32 times>}
)"),
            "v0=10*32 v1=a*31,ffffffff a0=5*32 s2=7f");
}

TEST(RegisterDump, JoinsWrappedLines) {
  EXPECT_EQ(reading_of("v0 {0x1, \n  0x3c\n00, 0x2\n<repeats\n30 times>}\n"), "v0=1,3c00,2*30");
  EXPECT_EQ(reading_of("v0:\n" + repeated("a0000001 ", 16) + "\n" + repeated("a0000001 ", 15) + "00000010\nv1: 2\n"),
            "v0=a0000001*31,10 v1=2");
}

TEST(RegisterDump, ReadsWhatPeopleType) {
  EXPECT_EQ(reading_of("V4: 3C003C00; $a1=0x10; s2 = 7f"), "v4=3c003c00 a1=10 s2=7f");
  EXPECT_EQ(reading_of("# ones\nv[0:1] = 40004000 // both\n\nv[2:3] = 1, 0x20\n"),
            "v0=40004000 v1=40004000 v2=1 v3=20");
  EXPECT_EQ(reading_of("v[0:1] = {0x1 <repeats 32 times>},\n  {0x2 <repeats 32 times>}\n"), "v0=1*32 v1=2*32");
  EXPECT_EQ(reading_of("v0: 3c00" + repeated(" 4000", 31)), "v0=3c00,4000*31");
  EXPECT_EQ(reading_of("\x1b[32mv0\x1b[m\u00a0{0x1}\nv0: 1\n"), "v0=1");
}

TEST(RegisterDump, RefusesWhatIsCutShortOrAmbiguous) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"pc 0x0\nv0 {0x1, 0x2...}", "dump, line 2: v0: the value is cut short by '...'"},
      {"v0 {0x1 <repeats 32 times>...}", "cut short by '...'"},
      {"v0: 3c003c00 ...", "cut short by '...'"},
      {"v0 {0x1, 0x2,\nv1 {0x1}", "is not closed"},
      {"v0 {0x1, 0x2}", "2 words; give one for each of 32 or 64 lanes"},
      {"v0 {0x1 <repeats 99999999999 times>}", "N up to 64"},
      {"v0 {0x1} 0x2", "follows the closing brace"},
      {"v0 {}", "'' is not a 32-bit word"},
      {"v0 {40004000}", "may be decimal or hex"},
      {"s4 = 127", "may be decimal or hex"},
      {"s4 0x7f 126", "holds one word"},
      {"v0: 1.0", "'1.0' is not a 32-bit word in hex"},
      {"v0: 0x100000000", "not a 32-bit word"},
      {"v0: 3c003c00\n3c003c00 3c003c00 3c003cOO", "'3c003coo' is not"},
      {"v0:", "no value"},
      {"v[0:3] = 1 2", "2 values for 4 registers"},
      {"v[3:0] = 1\nv4: 1", "'v[3:0]' is not a range of registers"},
      {"v0: 1\nv0: 2", "line 2: v0: an earlier line gives v0 another value"},
      {"$1 = {0x0 <repeats 64 times>}", "has no name"},
      {"(gdb) p/x $v0\n$1 = {0x0}\n$2 = {0x1}", "line 3: this value has no name"},
      {"(gdb) p/t $v0\n$1 = {101}", "print it with p/x"},
      {"(gdb) p $mode\n$1 = [ IEEE ]", "print the register with p/x"},
      {"pc 0x10", "no registers found"},
      {"", "no registers found"},
  };
  for (const auto& [text, message] : cases) {
    const auto read = [&dump = text] { (void)parse_register_dump(dump, "dump"); };
    EXPECT_THAT(error_of(read), HasSubstr(message)) << text;
  }
}

TEST(RegisterDump, AScalarRegisterDoesNotContinueTheVectorBeforeIt) {
  for (const std::string other : {"vcc 0x0 0", "m0 0x0 0", "exec 0x1 1", "status 0x80010041 2147549249"}) {
    const std::string first = "v0 {0x1 <repeats 64 times>}\n" + other;
    const std::string second = "\nv1: 2\n" + other;
    EXPECT_EQ(reading_of(first + second), "v0=1*64 v1=2") << other;
  }
}

TEST(RegisterDump, ReadsItsOwnText) {
  Registers registers = Registers::zeros(2, 32);
  registers.at(1, 31) = 0x10;
  EXPECT_EQ(reading_of(register_dump_text({RegisterKind::kAgpr, 6, 2}, registers)), "a6=0*32 a7=0*31,10");
}

}  // namespace
}  // namespace wavemma
