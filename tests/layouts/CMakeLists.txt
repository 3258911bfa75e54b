wavemma_add_tests(layouts_tests layout_test.cpp sparsity_test.cpp)
