# The optional module. LLVM's own CMake package is not used, because it needs C and several libraries that this does not.
find_program(WAVEMMA_LLVM_CONFIG llvm-config-22)
find_package(Boost QUIET CONFIG COMPONENTS context)
if(WAVEMMA_LLVM_CONFIG)
  execute_process(COMMAND ${WAVEMMA_LLVM_CONFIG} --includedir OUTPUT_VARIABLE llvm_includes OUTPUT_STRIP_TRAILING_WHITESPACE)
  execute_process(COMMAND ${WAVEMMA_LLVM_CONFIG} --libdir OUTPUT_VARIABLE llvm_libraries OUTPUT_STRIP_TRAILING_WHITESPACE)
  find_library(WAVEMMA_LLVM_LIBRARY NAMES LLVM-22 LLVM HINTS ${llvm_libraries})
endif()
if(NOT (WAVEMMA_LLVM_LIBRARY AND EXISTS ${llvm_includes}/llvm/IR/Module.h AND TARGET Boost::context))
  message(STATUS "`launch` is left out: it needs llvm-22-dev and libboost-context-dev")
  return()
endif()

add_library(wavemma_jit MODULE arithmetic.cpp flatten.cpp host_builder.cpp ir_reader.cpp jit.cpp placement.cpp
                               translate.cpp)
wavemma_configure(wavemma_jit)
set_target_properties(wavemma_jit PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} CXX_VISIBILITY_PRESET hidden)
target_include_directories(wavemma_jit PRIVATE ${PROJECT_BINARY_DIR}/include)
target_include_directories(wavemma_jit SYSTEM PRIVATE ${llvm_includes})
target_link_libraries(wavemma_jit PRIVATE ${WAVEMMA_LLVM_LIBRARY} Boost::context fmt::fmt)
# The time goes in LLVM's library, and optimising its headers takes long.
target_compile_options(wavemma_jit PRIVATE -O0)
if(WAVEMMA_SANITIZER)
  # Under ASan the allocators in LLVM's headers poison memory, which their copies in its library do not release.
  target_compile_options(wavemma_jit PRIVATE -fno-sanitize=address)
endif()

# Whatever links the library may load the module.
add_library(wavemma_jit_order INTERFACE)
add_dependencies(wavemma_jit_order wavemma_jit)
target_link_libraries(wavemma INTERFACE $<BUILD_INTERFACE:wavemma_jit_order>)
