target_sources(wavemma PRIVATE captures.cpp fit.cpp hard_inputs.cpp observation.cpp report.cpp search.cpp separation.cpp)
