#include "wavemma/io/files/output_file.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <csignal>

#include "tests/io/scratch.h"

namespace wavemma {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
namespace fs = std::filesystem;

using Output = InScratchFolder;

void write_whole(const std::string& path, const std::string& text) {
  OutputFile file(path);
  file.write(text);
  file.commit();
}

TEST_F(Output, AppearsOnlyOnCommit) {
  put("d", "old");
  fs::permissions("d", fs::perms::owner_all);
  OutputFile opened("d");
  EXPECT_THAT(files(), ElementsAre("d"));
  opened.write("new");
  OutputFile file = std::move(opened);
  file.flush();
  EXPECT_EQ(content_of("d"), "old");
  file.commit();
  EXPECT_EQ(content_of("d"), "new");
  EXPECT_EQ(fs::status("d").permissions(), fs::perms::owner_all);
  EXPECT_THAT(files(), ElementsAre("d"));
}

TEST_F(Output, LeavesNothingWithoutCommit) {
  OutputFile("d").write("part");
  EXPECT_THAT(files(), ElementsAre());
}

TEST_F(Output, CanBeEmpty) {
  write_whole("d", "");
  EXPECT_EQ(fs::file_size("d"), 0);
}

TEST_F(Output, BadPathsFailOnOpening) {
  EXPECT_EQ(error_of([] { return OutputFile("no/d.npy"); }), "no/d.npy: cannot write: the folder no does not exist");
  EXPECT_THAT(error_of([] { return OutputFile("."); }), HasSubstr("is a folder"));
  EXPECT_THAT(error_of([] { return OutputFile(std::string(300, 'x')); }), HasSubstr("too long"));
  fs::create_symlink("loop", "loop");
  EXPECT_THAT(error_of([] { return OutputFile("loop"); }), HasSubstr("symbolic links"));
}

TEST_F(Output, RunningOutOfSpaceKeepsTheOlderFile) {
  put("d", "old");
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit tiny{10, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tiny);
  const std::string on_commit = error_of([] { write_whole("d", std::string(20, 'x')); });
  const std::string on_write = error_of([] { write_whole("d", std::string(100'000, 'x')); });
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);

  EXPECT_EQ(on_commit, "d: cannot write: File too large");
  EXPECT_EQ(on_write, on_commit);
  EXPECT_EQ(content_of("d"), "old");
  EXPECT_THAT(files(), ElementsAre("d"));
}

TEST_F(Output, FollowsLinksEvenToANewFile) {
  fs::create_directory("sub");
  fs::create_symlink("../target", "sub/link");
  write_whole("sub/link", "text");
  EXPECT_TRUE(fs::is_symlink("sub/link"));
  EXPECT_EQ(content_of("target"), "text");
}

TEST_F(Output, WritesIntoAPipe) {
  ASSERT_EQ(mkfifo("pipe", 0600), 0);
  const int reader = open("pipe", O_RDONLY | O_NONBLOCK);
  write_whole("pipe", "text");
  std::string got(4, ' ');
  EXPECT_EQ(read(reader, got.data(), got.size()), 4);
  close(reader);
  EXPECT_EQ(got, "text");
  EXPECT_TRUE(fs::is_fifo("pipe"));
}

TEST_F(Output, ContinuesARedirectedStream) {
  const int log = open(put("log", "old ").c_str(), O_WRONLY | O_APPEND);
  write_whole("/dev/fd/" + std::to_string(log), "new");
  close(log);
  EXPECT_EQ(content_of("log"), "old new");
}

TEST_F(Output, SameFileSeesThroughLinks) {
  fs::create_hard_link(put("a", "1"), "hard");
  fs::create_symlink("a", "soft");
  EXPECT_TRUE(same_file("hard", "soft"));
  EXPECT_TRUE(same_file("new", "./new"));
  EXPECT_FALSE(same_file("a", put("b", "1")));
  EXPECT_FALSE(same_file("new", "a"));
}

}  // namespace
}  // namespace wavemma
