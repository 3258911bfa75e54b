// What the tests of tensor files share.
#pragma once

#include <gmock/gmock.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

#include "tests/support/refusal.h"
#include "wavemma/io/tensors/tensor.h"
#include "wavemma/isa/formats/number.h"

namespace wavemma {

/// Runs each test in an empty folder of its own.
class InScratchFolder : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_NE(mkdtemp(folder_.data()), nullptr);
    std::filesystem::current_path(folder_);
  }
  void TearDown() override {
    for (const int descriptor : pipes_) close(descriptor);
    std::filesystem::current_path(previous_);
    std::filesystem::remove_all(folder_);
  }

  static std::string put(const std::string& path, const std::string& content) {
    std::ofstream(path, std::ios::binary) << content;
    return path;
  }
  static std::string content_of(const std::string& path) {
    std::ostringstream content;
    content << std::ifstream(path, std::ios::binary).rdbuf();
    return content.str();
  }
  static std::vector<std::string> files() {
    std::vector<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(".")) names.push_back(entry.path().filename());
    return names;
  }
  /// The path of a pipe that holds a few bytes, as the shell's <(...) gives.
  std::string piped(const std::string& content) {
    std::array<int, 2> ends{};
    EXPECT_EQ(pipe(ends.data()), 0);
    EXPECT_EQ(write(ends[1], content.data(), content.size()), std::ssize(content));
    close(ends[1]);
    return "/dev/fd/" + std::to_string(pipes_.emplace_back(ends[0]));
  }

 private:
  std::filesystem::path previous_ = std::filesystem::current_path();
  std::string folder_ = std::filesystem::temp_directory_path() / "wavemma-test-XXXXXX";
  std::vector<int> pipes_;
};

/// `f16 2x2: 1 2 3 4`, or `codes u16 1x1: 3c00`.
inline std::string summary(const Tensor& tensor) {
  std::string text = tensor.untyped ? "codes " : "";
  text.append(tensor.format->name).append(" ").append(shape_text(tensor.shape)).append(":");
  for (Index i = 0; i < tensor.entries(); ++i) {
    text.append(" ").append((tensor.untyped ? to_hex : to_decimal)(*tensor.format, tensor.at(i)));
  }
  return text;
}

inline Tensor tensor_of(const Format& format, const std::vector<Index>& shape, const std::string& bytes) {
  const auto span = std::as_bytes(std::span(bytes));
  return {&format, shape, span};
}

}  // namespace wavemma
