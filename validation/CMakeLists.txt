target_sources(wavemma PRIVATE cases.cpp)
