// Running other programs, and a folder for their files.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>

namespace wavemma {

/// A program that need not be installed.
struct Tool {
  std::string_view program;   ///< Looked for in PATH.
  std::string_view variable;  ///< The environment variable that names another one.
  std::string_view package;   ///< Debian's.
};

struct ToolResult {
  bool succeeded = false;
  std::string output;  ///< Standard output and standard error.
};

/// Empty if the variable is not set.
[[nodiscard]] std::string_view environment(std::string_view name);

/// Throws MissingPart if the tool is not installed.
[[nodiscard]] std::string path_of(const Tool& tool);
[[nodiscard]] bool is_installed(const Tool& tool);
/// Whether its environment variable names another program.
[[nodiscard]] bool is_replaced(const Tool& tool);

/// Runs the tool without a shell, so no character of an argument is special. Throws MissingPart if it is not installed.
[[nodiscard]] ToolResult run_tool(const Tool& tool, std::span<const std::string> arguments);

/// A new folder that only this user can enter. It is removed with all that it holds.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] std::string path(std::string_view name) const { return folder_ / name; }
  /// Returns the file's path. `name` may have folders in it.
  std::string write(std::string_view name, std::string_view content);
  [[nodiscard]] std::string read(std::string_view name) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace wavemma
