
wavemma_add_tests(validation_tests cases_test.cpp comparison_test.cpp diagnose_test.cpp explain_test.cpp fit_test.cpp
                  gemm_check_test.cpp golden_test.cpp patterns_test.cpp reference_test.cpp)
target_compile_definitions(validation_tests PRIVATE WAVEMMA_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(validation_tests PRIVATE nlohmann_json::nlohmann_json ZLIB::ZLIB)

add_subdirectory(device)
