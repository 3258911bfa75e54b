wavemma_add_sources(wavemma)
add_subdirectory(explorer)
