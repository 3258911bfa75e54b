wavemma_add_sources(wavemma)
set_property(SOURCE version.cpp TARGET_DIRECTORY wavemma PROPERTY COMPILE_DEFINITIONS WAVEMMA_VERSION="${PROJECT_VERSION}")
