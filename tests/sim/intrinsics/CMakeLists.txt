wavemma_add_tests(intrinsics_tests calls.cpp conversions_test.cpp elementary_test.cpp lanes_test.cpp maths_test.cpp)
target_link_libraries(intrinsics_tests PRIVATE ${MPFR_LIBRARY})
