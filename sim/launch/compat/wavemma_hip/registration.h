// What the constructor that clang adds to each source file calls. Programs do not include this.
#pragma once

#include <hip/hip_common.h>

WAVEMMA_API void** __hipRegisterFatBinary(const void* wrapper);
WAVEMMA_API void __hipUnregisterFatBinary(void** binary);
/// clang passes further arguments, which are all null.
WAVEMMA_API void __hipRegisterFunction(void** binary, const void* kernel, const char* stub_name, const char* name);
WAVEMMA_API void __hipRegisterVar(void** binary, const void* symbol, const char* host_name, const char* name);
/// Both sides reach a `__managed__` variable through a pointer: the host through `*pointer`, the device through `name`.
WAVEMMA_API void __hipRegisterManagedVar(void** binary, void** pointer, const void* initial, const char* name,
                                         size_t bytes, unsigned alignment);
