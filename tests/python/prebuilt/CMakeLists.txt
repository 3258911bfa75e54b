# Lets pip make the wheel from a finished build tree, by the same install rules, without compiling it all again.
cmake_minimum_required(VERSION 3.22)
project(prebuilt NONE)
add_custom_target(wavemma_python)
install(SCRIPT ${BUILD_TREE}/tools/python/cmake_install.cmake COMPONENT python)
if(EXISTS ${BUILD_TREE}/tools/hip)
  install(SCRIPT ${BUILD_TREE}/tools/hip/cmake_install.cmake COMPONENT python)
endif()
