# wavemma_embed(FUNCTION FOLDER FILE...) copies text files into the library. It defines
#   std::span<const EmbeddedFile> wavemma::FUNCTION()
# whose entries are named as the FILEs are, relative to FOLDER. CMake runs again when one of them changes.
function(wavemma_embed function folder)
  wavemma_embed_in(wavemma ${function} ${folder} ${ARGN})
endfunction()

# The same for another target.
function(wavemma_embed_in target function folder)
  set(entries "")
  foreach(name ${ARGN})
    file(READ ${folder}/${name} text)
    string(APPEND entries "      {\"${name}\", R\"embedded(${text})embedded\"},\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${folder}/${name})
  endforeach()
  set(source ${PROJECT_BINARY_DIR}/embedded/${function}.cpp)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/embedded.cpp.in ${source} @ONLY)
  target_sources(${target} PRIVATE ${source})
endfunction()
