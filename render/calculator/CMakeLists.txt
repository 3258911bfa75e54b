target_sources(wavemma PRIVATE details.cpp fields.cpp formula_lines.cpp notation.cpp queries.cpp table.cpp)
