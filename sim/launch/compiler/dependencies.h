// The files on which a compilation depended: those that it read, and those that it would have read had they existed.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace wavemma {

struct Dependency {
  std::string path;
  std::string hash;      ///< Of the content. Empty if the path must stay absent.
  std::string identity;  ///< While the file has this stamp it need not be read. Empty if it was too new to tell.
};

/// What clang's preprocessor tells of one run.
struct PreprocessorTrace {
  std::string rule;         ///< From -MD.
  std::string search_list;  ///< From -v.
  std::string work_folder;  ///< Files in it are no dependencies.
  std::chrono::system_clock::time_point start;
};

/// Removes what -v printed from clang's output, and returns it.
[[nodiscard]] std::string take_search_list(std::string& output);

/// Whether the text takes in the time, or files that -MD does not list.
[[nodiscard]] bool has_untraced_input(std::string_view text);

/// Nothing if the result must not be kept, as when a file changed while clang ran.
[[nodiscard]] std::optional<std::vector<Dependency>> dependencies_of(const PreprocessorTrace& trace);

[[nodiscard]] bool still_holds(const Dependency& dependency);

}  // namespace wavemma
