target_sources(wavemma PRIVATE layout.cpp layout_of.cpp matrix.cpp registers.cpp rules.cpp sparsity.cpp virtual.cpp)
