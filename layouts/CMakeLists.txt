target_sources(wavemma PRIVATE k_order.cpp layout.cpp layout_of.cpp matrix.cpp registers.cpp rules.cpp sparsity.cpp virtual.cpp)
target_sources(wavemma PRIVATE formulas.cpp inverse.cpp)
target_sources(wavemma PRIVATE formulas.cpp inverse.cpp)
