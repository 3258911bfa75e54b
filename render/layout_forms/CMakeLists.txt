target_sources(wavemma PRIVATE c.cpp c_expression.cpp c_program.cpp cute.cpp forms.cpp iree.cpp tokens.cpp triton.cpp)
