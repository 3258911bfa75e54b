# The optional module. LLVM's own CMake package is not used, because it needs C and several libraries that this does not.
find_program(WAVEMMA_LLVM_CONFIG llvm-config-22)
find_path(WAVEMMA_ZSTD_INCLUDES zstd.h)
find_library(WAVEMMA_ZSTD_LIBRARY NAMES libzstd.a zstd)
find_library(WAVEMMA_ZLIB_LIBRARY NAMES libz.a z)
if(WAVEMMA_LLVM_CONFIG)
  execute_process(COMMAND ${WAVEMMA_LLVM_CONFIG} --includedir OUTPUT_VARIABLE llvm_includes OUTPUT_STRIP_TRAILING_WHITESPACE)
  execute_process(COMMAND ${WAVEMMA_LLVM_CONFIG} --link-static --libfiles amdgpudisassembler asmparser bitreader
                          debuginfodwarf demangle object
                  OUTPUT_VARIABLE llvm_archives OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  separate_arguments(llvm_archives UNIX_COMMAND "${llvm_archives}")
endif()
if(NOT (llvm_archives AND EXISTS ${llvm_includes}/llvm/IR/Module.h AND WAVEMMA_ZSTD_INCLUDES AND WAVEMMA_ZSTD_LIBRARY))
  message(STATUS "`launch` is left out: it needs llvm-22-dev and libzstd-dev")
  return()
endif()

add_library(wavemma_jit MODULE bundles.cpp compression.cpp decoder_quirks.cpp disassembler.cpp elf_file.cpp
                               line_tables.cpp metadata.cpp parameter_fields.cpp processors.cpp reader.cpp)
wavemma_configure(wavemma_jit)
set_target_properties(wavemma_jit PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} CXX_VISIBILITY_PRESET hidden
                                             LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_include_directories(wavemma_jit PRIVATE ${PROJECT_BINARY_DIR}/include)
target_include_directories(wavemma_jit SYSTEM PRIVATE ${llvm_includes} ${WAVEMMA_ZSTD_INCLUDES} ${ZLIB_INCLUDE_DIRS})
# The time goes in LLVM's libraries, and optimising their headers takes long.
target_compile_options(wavemma_jit PRIVATE -O0 -ffunction-sections)

# LLVM is linked in and hidden, so the module needs none on the machine and ignores another in the process, as Triton's.
target_link_libraries(wavemma_jit PRIVATE ${llvm_archives} ${WAVEMMA_ZSTD_LIBRARY} ${WAVEMMA_ZLIB_LIBRARY} fmt::fmt
                                          Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(wavemma_jit PRIVATE LINKER:--gc-sections,--exclude-libs,ALL
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
# Loading is mostly the relocation of LLVM's tables.
include(CheckLinkerFlag)
check_linker_flag(CXX LINKER:--fatal-warnings,-z,pack-relative-relocs WAVEMMA_LINKER_PACKS_RELOCATIONS)
if(WAVEMMA_LINKER_PACKS_RELOCATIONS)
  target_link_options(wavemma_jit PRIVATE LINKER:-z,pack-relative-relocs)
endif()
if(WAVEMMA_SANITIZER)
  # Under ASan the allocators in LLVM's headers poison memory, which their copies in its libraries do not release.
  target_compile_options(wavemma_jit PRIVATE -fno-sanitize=address)
else()
  target_link_options(wavemma_jit PRIVATE LINKER:--no-undefined)
endif()

# Whatever links the library may load the module.
add_library(wavemma_jit_order INTERFACE)
add_dependencies(wavemma_jit_order wavemma_jit)
target_link_libraries(wavemma INTERFACE $<BUILD_INTERFACE:wavemma_jit_order>)
