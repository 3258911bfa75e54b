target_sources(
  wavemma
  PRIVATE copies.cpp
          formulas.cpp
          inverse.cpp
          k_order.cpp
          layout.cpp
          layout_of.cpp
          matrix.cpp
          registers.cpp
          rules.cpp
          sparsity.cpp
          virtual.cpp)
