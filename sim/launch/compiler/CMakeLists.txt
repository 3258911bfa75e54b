wavemma_add_sources(wavemma)

cmake_path(SET compat NORMALIZE ${CMAKE_CURRENT_SOURCE_DIR}/../compat)
file(GLOB_RECURSE compat_headers CONFIGURE_DEPENDS RELATIVE ${compat} ${compat}/*.h)
wavemma_embed(compatibility_headers ${compat} ${compat_headers})
