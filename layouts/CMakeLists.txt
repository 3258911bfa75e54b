target_sources(wavemma PRIVATE matrix.cpp)
