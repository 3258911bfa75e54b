target_sources(wavemma PRIVATE format.cpp number.cpp text.cpp)
