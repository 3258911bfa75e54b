target_sources(
  wavemma
  PRIVATE format_mistakes.cpp
          k_map_search.cpp
          lane_mistakes.cpp
          load_mistakes.cpp
          mistakes.cpp
          operand_search.cpp
          output_mistakes.cpp
          output_search.cpp
          precision_mistakes.cpp
          recoding.cpp
          regression.cpp
          scale_search.cpp
          selection_mistakes.cpp
          weight_search.cpp)
