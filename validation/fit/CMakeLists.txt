target_sources(
  wavemma
  PRIVATE captures.cpp
          fit.cpp
          hard_inputs.cpp
          observation.cpp
          report.cpp
          rivals.cpp
          sample.cpp
          search.cpp
          separation.cpp)
