// Captures and tables that are not part of the project. A test that needs them is skipped without them.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>

namespace wavemma {

/// WAVEMMA_REFERENCE_DATA, or else ../shared, is the folder with silicon/, layouts/ and catalog/, or its parent.
class WithReferenceData : public testing::Test {
 protected:
  void SetUp() override {
    const char* const named = std::getenv("WAVEMMA_REFERENCE_DATA");
    folder_ = named != nullptr ? named : std::filesystem::path(WAVEMMA_SOURCE_DIR).parent_path() / "shared";
    if (std::filesystem::is_directory(folder_ / "data")) folder_ /= "data";
    if (!std::filesystem::is_directory(folder_ / "silicon")) {
      GTEST_SKIP() << "no reference data in " << folder_ << "; set WAVEMMA_REFERENCE_DATA";
    }
  }

  [[nodiscard]] std::filesystem::path reference(const char* name) const { return folder_ / name; }

 private:
  std::filesystem::path folder_;
};

}  // namespace wavemma
