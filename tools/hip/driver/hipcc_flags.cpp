#include "tools/hip/driver/hipcc_flags.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <utility>

#include "wavemma/isa/targets/target.h"
#include "wavemma/sim/launch/compiler/files.h"
#include "wavemma/support/error.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

/// The next word is their value, and no input.
constexpr std::string_view kFlagsWithValue =
    "-o -I -D -U -L -B -T -e -u -z -MF -MT -MQ -MJ -include -include-pch -imacros -isystem -iquote -idirafter "
    "-iprefix -iwithprefix -isysroot -ivfsoverlay -mllvm -target -rpath -Xclang -Xlinker -Xassembler -Xpreprocessor "
    "-Xoffload-linker -Xanalyzer --sysroot --param --include-directory --define-macro --output --config "
    "--serialize-diagnostics";
constexpr std::string_view kFlagsThatDoNotLink =
    "-c -S -E -r -fsyntax-only --precompile --emit-static-lib --cuda-device-only --offload-device-only";
constexpr std::string_view kHipExtensions = ".hip .cu .cpp .cc .cxx .C .c++";
constexpr int kDeepestResponseFile = 16;

bool is_among(std::string_view word, std::string_view list) { return std::ranges::count(split_words(list), word) != 0; }

/// As GCC reads one: white space separates, but for within quotes or after a backslash.
Flags words_of_response_file(std::string_view text) {
  Flags words;
  bool in_word = false;
  char quote = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    const bool separates = quote == 0 && std::isspace(static_cast<unsigned char>(c)) != 0;
    if (!std::exchange(in_word, !separates) && in_word) words.emplace_back();
    if (c == '\\' && at + 1 < text.size()) {
      words.back() += text[++at];
    } else if (quote != 0 ? c == quote : c == '"' || c == '\'') {
      quote = quote != 0 ? '\0' : c;
    } else if (in_word) {
      words.back() += c;
    }
  }
  return words;
}

void append_expanded(std::span<const std::string> arguments, int depth, Flags& words) {
  if (depth > kDeepestResponseFile) throw Error("the response files name each other without end");
  for (const std::string& word : arguments) {
    if (const auto text = word.starts_with('@') ? content_of(word.substr(1)) : std::nullopt) {
      append_expanded(words_of_response_file(*text), depth + 1, words);
    } else {
      words.push_back(word);
    }
  }
}

/// A processor that wavemma does not know may still be compiled for, as in a project's list of many.
void add_processors(std::string_view list, std::vector<std::string>& processors) {
  for (std::string_view name : split(list, ',')) {
    if (name == "native") continue;
    name = name.starts_with("gfx") ? name.substr(0, name.find(':')) : find_target(name).name;
    if (std::ranges::count(processors, name) == 0) processors.emplace_back(name);
  }
}

/// `chosen` is that of the last -x. Unlike clang, hipcc does not apply it to what the linker reads.
/// Another HIP runtime is left out, since it would answer before wavemma's.
void add_input(const std::string& file, const std::string& chosen, HipccRequest& request) {
  if (std::filesystem::path(file).filename().native().starts_with("libamdhip64.so")) return;
  const std::string extension = std::filesystem::path(file).extension();
  std::string language = chosen;
  if (is_among(extension, ".o .obj .a .so") || file.find(".so.") != std::string::npos) {
    language = "none";
  } else if (language == "none") {
    language = is_among(extension, kHipExtensions) ? "hip" : extension == ".c" ? "c" : "none";
  }
  if (language != "none" && request.first_source.empty()) request.first_source = file;
  request.words.insert(request.words.end(), {"-x", language, file});
  request.has_inputs = true;
}

}  // namespace

bool HipccRequest::has(std::string_view prefix) const {
  return std::ranges::any_of(words, [&](const std::string& word) { return word.starts_with(prefix); });
}

HipccRequest read_hipcc_flags(std::span<const std::string> arguments) {
  Flags words;
  append_expanded(arguments, 0, words);
  HipccRequest request;
  std::string language = "none";
  for (std::size_t at = 0; at < words.size(); ++at) {
    const std::string& word = words[at];
    const std::string name = word.substr(0, word.find('='));
    const auto value = [&] {
      if (name != word) return word.substr(name.size() + 1);
      if (++at == words.size()) throw Error(fmt::format("{} needs a value", word));
      return words[at];
    };
    if (is_among(name, "--offload-arch --amdgpu-target --cuda-gpu-arch")) {
      add_processors(value(), request.processors);
    } else if (name == "--rocm-path" || name == "--hip-path") {
      request.rocm = value();
    } else if (word.starts_with("-x")) {
      language = word == "-x" ? value() : word.substr(2);
      if (language == "cu" || language == "cuda") language = "hip";
    } else if (word == "-l") {
      if (const std::string library = value(); library != "amdhip64") request.words.push_back("-l" + library);
    } else if (word == "-M" || word == "-MM") {  // Otherwise the rule comes wrapped in an offload bundle.
      request.words.insert(request.words.end(), {word, "--cuda-host-only"});
      request.links = false;
    } else if (word == "--genco") {
      request.words.insert(request.words.end(), {"--cuda-device-only", "-c"});
      request.links = false;
    } else if (is_among(word, kFlagsWithValue) || word.starts_with("-Xarch_")) {
      request.words.insert(request.words.end(), {word, value()});
    } else if (word == "-" || !word.starts_with('-')) {
      add_input(word, language, request);
    } else if (word != "-lamdhip64") {
      request.words.push_back(word == "-use_fast_math" ? "-ffast-math" : word);
      request.links = request.links && !is_among(word, kFlagsThatDoNotLink);
    }
  }
  return request;
}

}  // namespace wavemma
