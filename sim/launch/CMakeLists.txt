# The engine is part of the library. Only llvm/ needs LLVM, and compiler/ needs clang only when it is asked to compile.
add_library(wavemma_engine OBJECT)
wavemma_configure(wavemma_engine)
wavemma_add_sources(wavemma_engine EXCEPT "^(compiler|llvm|object)/")
set_target_properties(wavemma_engine PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(wavemma_engine PRIVATE ${PROJECT_BINARY_DIR}/include)
target_link_libraries(wavemma_engine PRIVATE fmt::fmt)
# Its loops over lanes become SIMD code only if comparisons and square roots may be taken to have no side effects.
target_compile_options(wavemma_engine PRIVATE -fno-semantic-interposition -fno-math-errno -fno-trapping-math)
target_sources(wavemma PRIVATE $<TARGET_OBJECTS:wavemma_engine>)

add_subdirectory(compiler)
add_subdirectory(object)
if(WAVEMMA_BUILD_LAUNCH)
  add_subdirectory(llvm)
endif()
