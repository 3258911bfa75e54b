target_sources(wavemma PRIVATE arithmetic_changes.cpp gemm_words.cpp open_summations.cpp order_changes.cpp
                               summations.cpp)
