// The fuzz targets on their stored inputs.

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "tests/fuzz/targets.h"
#include "wavemma/support/error.h"

namespace wavemma::fuzz {
namespace {

/// Empty if the target takes the file.
std::string refusal_of(const FuzzTarget& target, const std::filesystem::path& path) try {
  std::ostringstream content;
  content << std::ifstream(path, std::ios::binary).rdbuf();
  target.run(content.str());
  return "";
} catch (const Error& error) {
  return error.what();
}

TEST(FuzzInputs, AreTakenUnlessTheirNameSaysRefused) {
  for (const FuzzTarget& target : kTargets) {
    for (const auto& file :
         std::filesystem::directory_iterator(WAVEMMA_FUZZ_INPUTS / std::filesystem::path(target.name))) {
      SCOPED_TRACE(file.path());
      std::string refusal;
      EXPECT_NO_THROW(refusal = refusal_of(target, file.path()));
      EXPECT_EQ(!refusal.empty(), file.path().filename().string().starts_with("refused-")) << refusal;
    }
  }
}

}  // namespace
}  // namespace wavemma::fuzz
