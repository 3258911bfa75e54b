wavemma_add_sources(wavemma)
target_link_libraries(wavemma PRIVATE ${CMAKE_DL_LIBS})
