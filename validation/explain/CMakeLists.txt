target_sources(
  wavemma
  PRIVATE bit_picture.cpp
          causes.cpp
          counterpart.cpp
          exact_value.cpp
          explain.cpp
          explain_again.cpp
          explain_gemm.cpp
          explanation.cpp
          explanation_json.cpp
          explanation_text.cpp
          recorder.cpp
          side_by_side.cpp
          step_text.cpp
          wording.cpp)
