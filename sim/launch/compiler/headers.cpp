#include "wavemma/sim/launch/compiler/headers.h"

#include <fmt/format.h>

#include <set>
#include <system_error>

#include "wavemma/sim/launch/compiler/cache.h"
#include "wavemma/sim/launch/compiler/files.h"
#include "wavemma/sim/launch/compiler/scanning.h"
#include "wavemma/support/error.h"
#include "wavemma/support/option.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

namespace fs = std::filesystem;

/// The folders in which clang may come upon HIP's headers.
std::vector<fs::path> searched_folders(const std::string& source, const HipOptions& options) {
  std::vector<fs::path> folders{"/usr/include", "/usr/local/include", fs::path(source).parent_path()};
  folders.insert(folders.end(), options.include_folders.begin(), options.include_folders.end());
  for (const std::string_view variable : {"CPATH", "CPLUS_INCLUDE_PATH"}) {
    for (const std::string_view folder : split(environment(variable), ':')) folders.emplace_back(folder);
  }
  for (std::size_t at = 0; at < options.flags.size(); ++at) {
    const std::string& flag = options.flags[at];
    for (const std::string_view option : {"-I", "-isystem", "-iquote", "-idirafter"}) {
      if (flag == option && at + 1 < options.flags.size()) folders.emplace_back(options.flags[at + 1]);
      if (flag != option && flag.starts_with(option)) folders.emplace_back(flag.substr(option.size()));
    }
  }
  return folders;
}

/// The `hip` folders that hold another set of headers than the chosen one.
std::set<std::string> rival_folders(const std::string& source, const HipOptions& options, const fs::path& chosen) {
  std::set<std::string> rivals;
  for (const fs::path& searched : searched_folders(source, options)) {
    std::error_code ignored;
    const fs::path inner = fs::absolute(searched / "hip", ignored).lexically_normal();
    for (const fs::path& folder : {inner, inner.parent_path()}) {
      if (folder.filename() != "hip" || !is_present(folder / "hip_runtime.h")) continue;
      if (!fs::equivalent(folder, chosen, ignored)) rivals.insert(folder);
    }
  }
  return rivals;
}

/// For -ivfsoverlay. Each folder is shown as a file, so that nothing is found in it: a folder in an overlay would let
/// clang fall through to the real one.
std::string overlay_that_hides(const std::set<std::string>& folders) {
  std::string overlay = "{ 'version': 0, 'roots': [\n";
  for (const std::string& folder : folders) {
    overlay += fmt::format("  {{ 'type': 'file', 'name': '{}', 'external-contents': '/dev/null' }},\n",
                           replace_all(folder, "'", "''"));
  }
  return overlay + "] }\n";
}

/// The folder of the built-in headers: in the cache if there is one, or else among `files`.
std::string built_in_folder(FileSet& files, const std::string& scratch) {
  if (const std::optional<CodeCache> cache = CodeCache::open()) {
    if (const std::optional<fs::path> folder = cache->unpack(compatibility_headers())) return *folder;
  }
  for (const EmbeddedFile& file : compatibility_headers()) files[fmt::format("compat/{}", file.name)] = file.text;
  return scratch + "compat";
}

}  // namespace

HeaderSetup hip_header_setup(const std::string& source, const CodeTarget& target, const HipOptions& options,
                             const std::string& scratch, const std::string& built_in) {
  HeaderSetup setup;
  std::string root;
  if (options.rocm.empty()) {
    root = built_in.empty() ? built_in_folder(setup.files, scratch) : built_in;
    setup.flags = {"-isystem", root, "-include", root + "/wavemma_hip/language.h",
                   "-ffile-prefix-map=" + root + "/=compat/"};
  } else if (root = fs::absolute(options.rocm) / "include"; is_present(root + "/hip/hip_runtime.h")) {
    // Left to itself, clang searches the installation last, after /usr/include.
    setup.flags = {"--rocm-path=" + fs::absolute(options.rocm).string(), "-include", "__clang_hip_runtime_wrapper.h",
                   "-I" + root};
  } else {
    throw Error(fmt::format("'{}' is not a ROCm installation such as /opt/rocm: it has no include/hip/hip_runtime.h",
                            options.rocm));
  }
  if (const std::set<std::string> rivals = rival_folders(source, options, root + "/hip"); !rivals.empty()) {
    setup.files["overlay.yaml"] = overlay_that_hides(rivals);
    setup.flags.insert(setup.flags.end(), {"-ivfsoverlay", scratch + "overlay.yaml"});
  }
  // Older clangs defined these two, and both ROCm's headers and its users' code read them.
  setup.flags = joined({{"-nogpuinc", fmt::format("-D__AMDGCN_WAVEFRONT_SIZE={}", target.wave),
                         fmt::format("-D__AMDGCN_WAVEFRONT_SIZE__={}", target.wave)},
                        user_preprocessor_flags(options),
                        setup.flags});
  return setup;
}

Flags user_preprocessor_flags(const HipOptions& options) {
  Flags flags;
  for (const std::string& include : options.include_folders) {
    if (!is_present(include)) throw Error(fmt::format("the include folder '{}' does not exist", include));
    flags.push_back("-I" + fs::absolute(include).string());
  }
  for (const std::string& define : options.defines) {
    if (define.empty() || define.starts_with('@')) {
      throw Error(fmt::format("the definition '{}' is neither NAME nor NAME=VALUE", define));
    }
    flags.push_back("-D" + define);
  }
  return flags;
}

void diagnose_hip_header(std::string_view message, const HipOptions& options) {
  if (!options.rocm.empty()) return;
  for (const std::string_view line : split(message, '\n')) {
    const std::size_t at = line.find(": fatal error: 'hip/");
    if (at == std::string_view::npos || !line.ends_with("file not found")) continue;
    throw Error(fmt::format("{}: <{}> is not built in; a ROCm installation has it, which {} names", line.substr(0, at),
                            text_after(line.substr(at), "'", "'"), mention("rocm")));
  }
}

}  // namespace wavemma
