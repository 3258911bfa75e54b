target_sources(wavemma PRIVATE input_file.cpp npy.cpp output_file.cpp safetensors.cpp tensor.cpp)
