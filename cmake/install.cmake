# What `cmake --install` puts in place. The tree can be moved as a whole.
include(CMakePackageConfigHelpers)

install(TARGETS wavemma EXPORT wavemma INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
if(TARGET wavemma_c)
  set_target_properties(wavemma_c PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS wavemma_c EXPORT wavemma INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
endif()
install(
  CODE "include([[${CMAKE_CURRENT_LIST_DIR}/install_headers.cmake]])
        cmake_path(APPEND CMAKE_INSTALL_PREFIX [[${CMAKE_INSTALL_INCLUDEDIR}]] OUTPUT_VARIABLE headers)
        cmake_path(ABSOLUTE_PATH headers)
        wavemma_install_headers([[${PROJECT_BINARY_DIR}/include]] \"\${headers}\" wavemma.h wavemma_c.h eigen.h gtest.h)")

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/wavemma)
install(EXPORT wavemma NAMESPACE wavemma:: FILE wavemma-targets.cmake DESTINATION ${package_folder})
configure_package_config_file(${CMAKE_CURRENT_LIST_DIR}/wavemma-config.cmake.in package/wavemma-config.cmake
                              INSTALL_DESTINATION ${package_folder} PATH_VARS wavemma_module_folder)
write_basic_package_version_file(package/wavemma-config-version.cmake COMPATIBILITY SameMajorVersion)
install(DIRECTORY ${PROJECT_BINARY_DIR}/package/ DESTINATION ${package_folder})

if(TARGET wavemma_jit)
  # fmt's library may be in a folder of its own.
  set_target_properties(wavemma_jit PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS wavemma_jit DESTINATION ${wavemma_module_folder})
endif()

get_property(gpu_modules GLOBAL PROPERTY WAVEMMA_GPU_MODULES)
install(FILES ${gpu_modules} DESTINATION ${wavemma_module_folder})

if(TARGET wavemma_cli)
  install(TARGETS wavemma_cli)
  set(scripts ${PROJECT_SOURCE_DIR}/tools/cli/completion)
  install(FILES ${scripts}/wavemma.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME wavemma)
  install(FILES ${scripts}/wavemma.fish DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
  # Debian's zsh looks in site-functions only under /usr/local.
  install(
    CODE "set(zsh_folder site-functions)
          if(CMAKE_INSTALL_PREFIX MATCHES \"/usr$\" AND EXISTS /etc/debian_version)
            set(zsh_folder vendor-completions)
          endif()")
  install(FILES ${scripts}/wavemma.zsh DESTINATION "${CMAKE_INSTALL_DATADIR}/zsh/\${zsh_folder}" RENAME _wavemma)
endif()

set(manual_folder ${CMAKE_INSTALL_DATADIR}/doc/wavemma)
install(FILES README.md LICENSE DESTINATION ${manual_folder})
install(DIRECTORY docs DESTINATION ${manual_folder})
