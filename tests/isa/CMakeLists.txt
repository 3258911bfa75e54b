find_library(MPFR_LIBRARY mpfr REQUIRED)

wavemma_add_tests(isa_tests names_test.cpp number_test.cpp operation_test.cpp)
target_link_libraries(isa_tests PRIVATE ${MPFR_LIBRARY})

wavemma_add_tests(assembly_tests assembly_test.cpp llvm_tools_test.cpp)
