/* Runs one MFMA twice on a wave's registers, accumulating in place, as an emulator would. */
#include <stdio.h>
#include <string.h>
#include <wavemma/wavemma_c.h>

enum { kLanes = 64 };

int main(int argc, char** argv) {
  static const char* const grades[] = {"assumed", "published", "measured"};
  static uint32_t a[2 * kLanes], b[2 * kLanes], accumulator[4 * kLanes];
  const wavemma_request request = {.target = argc > 1 ? argv[1] : "gfx942", .name = "v_mfma_f32_16x16x16_f16"};
  wavemma_instruction* const mfma = wavemma_open(&request);
  if (mfma == NULL) {
    fprintf(stderr, "%s\n", wavemma_error());
    return 1;
  }

  for (int word = 0; word < 2 * kLanes; ++word) {
    a[word] = 0x3c003c00; /* Two f16 ones. */
    b[word] = 0x38003800; /* Two halves. */
  }
  const wavemma_registers registers = {.a = a, .b = b, .c = accumulator, .d = accumulator};
  for (int step = 1; step <= 2; ++step) {
    if (wavemma_run(mfma, &registers) != 0) return 1;
    float first;
    memcpy(&first, accumulator, sizeof first);
    printf("D[0][0] after %d k: %g\n", 16 * step, first);
  }
  printf("%d registers in %d lanes; the arithmetic is %s\n", wavemma_register_count(mfma, WAVEMMA_D),
         wavemma_lanes(mfma), grades[wavemma_evidence_of(mfma).arithmetic]);
  wavemma_close(mfma);
  return 0;
}
