target_sources(wavemma PRIVATE loader.cpp)
