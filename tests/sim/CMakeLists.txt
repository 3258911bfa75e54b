wavemma_add_tests(convert_tests convert_test.cpp mx_test.cpp)
