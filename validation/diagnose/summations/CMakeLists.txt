target_sources(wavemma PRIVATE arithmetic_changes.cpp gemm_words.cpp order_changes.cpp summations.cpp)
