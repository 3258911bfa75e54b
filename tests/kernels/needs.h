// Fixtures for tests that need optional parts.
#pragma once

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "wavemma/sim/launch/compiler/compiler.h"
#include "wavemma/sim/launch/launch.h"

namespace wavemma {

class NeedsCompiler : public testing::Test {
 protected:
  void SetUp() override {
    for (const Tool& tool : {kClang, kLinker, kDisassembler}) {
      if (!is_installed(tool)) GTEST_SKIP() << tool.program << " is not installed";
    }
  }
};

class NeedsLaunch : public NeedsCompiler {
 protected:
  void SetUp() override {
    if (!launch_is_available()) GTEST_SKIP() << "the launch module is not built";
    NeedsCompiler::SetUp();
  }
};

inline KernelModule load_hip(const HipSource& source, const HipOptions& options) {
  return {compile_to_ir(source, options), source.name, find_target(options.target), options.wave};
}

inline std::vector<std::string> findings_of(const LaunchReport& report) {
  std::vector<std::string> lines;
  lines.reserve(report.findings.size());
  for (const Finding& finding : report.findings) lines.push_back(to_string(finding));
  return lines;
}

}  // namespace wavemma
