target_sources(
  wavemma
  PRIVATE arithmetic/cdna_steps.cpp
          arithmetic/exact_steps.cpp
          arithmetic/exact_sum.cpp
          arithmetic/models.cpp
          arithmetic/rdna_steps.cpp
          arithmetic/special_values.cpp
          datapath.cpp)
target_sources(wavemma PRIVATE convert.cpp mx.cpp)
