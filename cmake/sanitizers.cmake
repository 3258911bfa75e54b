# Instruments the library, and every target after it, with clang's sanitizers. See docs/testing.md.
if(WAVEMMA_SANITIZER STREQUAL "address")
  set(sanitize -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
  # ASan finds most of what these would, and they add to the build's time.
  list(APPEND sanitize -fno-sanitize=null,object-size,vptr)
  list(APPEND sanitize -D_GLIBCXX_ASSERTIONS -DWAVEMMA_SANITIZED)
  # Python loads the runtime as a library, so the programs that it starts must share it.
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-runtime-dir OUTPUT_VARIABLE runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
  add_link_options(-shared-libsan LINKER:-rpath,${runtime})
  # Only the library is optimised. It is linked first, so that its copies of inline functions are the ones to be kept.
  target_compile_options(wavemma PRIVATE -O1)
  target_link_options(wavemma INTERFACE
                      "$<BUILD_INTERFACE:SHELL:-Wl,--whole-archive '$<TARGET_FILE:wavemma>' -Wl,--no-whole-archive>")
elseif(WAVEMMA_SANITIZER STREQUAL "thread")
  set(sanitize -fsanitize=thread)
else()
  message(FATAL_ERROR "WAVEMMA_SANITIZER is '${WAVEMMA_SANITIZER}'; it takes address or thread")
endif()
add_link_options(${sanitize} -fuse-ld=lld)

# Instrumented vector kernels are slow to compile, so there is one copy of them: AVX2 or NEON, and no emulation.
list(APPEND sanitize "-DHWY_DISABLED_TARGETS=(~(HWY_AVX2|HWY_NEON|HWY_SCALAR))" -DHWY_BROKEN_EMU128=1)
add_compile_options(${sanitize})
target_compile_options(wavemma PRIVATE ${sanitize})
