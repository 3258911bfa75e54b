// Finds the optional modules, which are shared libraries that are loaded on first use.
#pragma once

#include <string>
#include <string_view>

namespace wavemma {

struct ModuleSymbol {
  void* address = nullptr;
  std::string failure;  ///< The loader's words, if the address is null.
};

/// Loads the file that the environment variable names, or else the module `name` from beside the program, the run path,
/// the build tree or the installation. It stays loaded.
[[nodiscard]] ModuleSymbol find_module_symbol(std::string_view name, const char* variable, const char* symbol);

}  // namespace wavemma
