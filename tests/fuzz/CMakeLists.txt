set(targets arithmetic_target.cpp assembly_target.cpp instruction_targets.cpp support.cpp tensor_targets.cpp)

wavemma_add_tests(fuzz_tests replay_test.cpp ${targets})
target_compile_definitions(fuzz_tests PRIVATE WAVEMMA_FUZZ_INPUTS="${CMAKE_CURRENT_SOURCE_DIR}/inputs")
target_link_libraries(fuzz_tests PRIVATE hwy::hwy)

# It links only under the `fuzz` preset.
add_executable(wavemma_fuzz EXCLUDE_FROM_ALL main.cpp ${targets})
wavemma_configure(wavemma_fuzz)
target_include_directories(wavemma_fuzz PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(wavemma_fuzz PRIVATE wavemma fmt::fmt hwy::hwy -fsanitize=fuzzer)

if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
  # Instrumented code is slow to build. No target reaches these folders, and each kernel file would take minutes.
  get_target_property(sources wavemma SOURCES)
  list(FILTER sources EXCLUDE REGEX "/(sim/launch|render/calculator|validation/(device|diagnose|explain|fit))/")
  set_target_properties(wavemma PROPERTIES SOURCES "${sources}")
  list(FILTER sources INCLUDE REGEX "/vector/(cdna|exact|rdna)_kernels")
  set_source_files_properties(${sources} TARGET_DIRECTORY wavemma PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)
endif()
