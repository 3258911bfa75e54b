// One product on three GPUs. RDNA3's is not the exact one.
#include <wavemma/eigen.h>
#include <wavemma/wavemma.h>

#include <cstdio>
#include <utility>

int main() try {
  const Eigen::MatrixX<Eigen::half> a = Eigen::RowVector2f(2, -1).cast<Eigen::half>();
  const Eigen::MatrixX<Eigen::half> b = Eigen::Vector2f(1, 1).cast<Eigen::half>();

  for (const auto& [target, instruction] : {std::pair{"gfx942", "v_mfma_f32_16x16x16_f16"},
                                            {"gfx1100", "v_wmma_f32_16x16x16_f16"},
                                            {"gfx1201", "v_wmma_f32_16x16x16_f16"}}) {
    const wavemma::Operation op = wavemma::find_operation(target, instruction);
    const wavemma::GemmResult result = wavemma::gemm(op, {.a = wavemma::view_of(a), .b = wavemma::view_of(b)});
    const Eigen::MatrixXf d = wavemma::to_eigen<float>(result.d);
    std::printf("%s: %.9g\n", target, d(0, 0));
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
