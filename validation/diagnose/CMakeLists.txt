add_subdirectory(mistakes)
add_subdirectory(summations)

target_sources(
  wavemma
  PRIVATE causes.cpp
          confirmation.cpp
          decoder.cpp
          diagnose.cpp
          grid.cpp
          hardware_error.cpp
          index_maps.cpp
          pattern.cpp
          replay.cpp
          report.cpp
          rounding.cpp
          scene.cpp
          screen.cpp
          search.cpp
          story.cpp
          trial.cpp
          verdict.cpp)
