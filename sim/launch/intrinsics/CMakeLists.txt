target_sources(
  wavemma
  PRIVATE approximate_maths.cpp
          bit_operations.cpp
          conversions.cpp
          declaration.cpp
          dot_products.cpp
          elementary.cpp
          exact_maths.cpp
          lane_moves.cpp
          transposing_loads.cpp
          wave_reductions.cpp)
