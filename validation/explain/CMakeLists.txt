target_sources(
  wavemma
  PRIVATE bit_picture.cpp
          causes.cpp
          exact_value.cpp
          explain.cpp
          explanation_json.cpp
          explanation_text.cpp
          recorder.cpp
          side_by_side.cpp
          step_text.cpp
          wording.cpp)
