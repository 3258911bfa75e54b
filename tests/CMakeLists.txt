find_package(GTest REQUIRED)

# One test program per library folder. Tests are built with little optimisation: they compile several times faster.
function(wavemma_add_tests name)
  add_executable(${name} ${ARGN})
  wavemma_configure(${name})
  target_compile_options(${name} PRIVATE $<IF:$<BOOL:${WAVEMMA_SANITIZER}>,-O0,-Og>)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PRIVATE wavemma fmt::fmt GTest::gmock GTest::gtest_main)
  add_test(NAME ${name} COMMAND ${name} --gtest_brief=1)
  set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT WAVEMMA_CACHE=${PROJECT_BINARY_DIR}/cache)
endfunction()

foreach(folder isa layouts sim io kernels validation api fuzz)
  add_subdirectory(${folder})
endforeach()
