find_package(ZLIB REQUIRED)

wavemma_add_tests(cases_tests cases_test.cpp)

wavemma_add_tests(reference_tests reference_test.cpp)
target_compile_definitions(reference_tests PRIVATE WAVEMMA_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(reference_tests PRIVATE nlohmann_json::nlohmann_json ZLIB::ZLIB)

wavemma_add_tests(validation_tests comparison_test.cpp error_bound_test.cpp patterns_test.cpp)

add_subdirectory(device)
