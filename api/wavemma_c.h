/* One matrix instruction on a wave's registers, for emulators and for other languages. C99. See docs/c.md. */
#ifndef WAVEMMA_C_H
#define WAVEMMA_C_H

/* NOLINTBEGIN(modernize-*, readability-identifier-naming, performance-enum-size): this is C. */
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* An instruction, prepared for running many times. One thread at a time may use it. */
typedef struct wavemma_instruction wavemma_instruction;

/* The names are those that the `run` command takes. Null and 0 stand for the defaults. */
typedef struct wavemma_request {
  const char* target;     /* A chip, architecture or product. */
  const char* name;       /* A mnemonic, builtin or intrinsic. Required. */
  int wave;               /* 32 or 64. */
  const char* modifiers;  /* In the assembler's syntax: "cbsz:1 abid:1". */
  const char* mode;       /* Fields of the MODE register: "fp16_ovfl:1". */
  const char* arithmetic; /* Another model's name, or its file. */
} wavemma_request;

typedef enum wavemma_operand {
  WAVEMMA_A,
  WAVEMMA_B,
  WAVEMMA_C,
  WAVEMMA_D,
  WAVEMMA_INDEX,
  WAVEMMA_SCALE_A,
  WAVEMMA_SCALE_B
} wavemma_operand;

/* Each operand is its registers one after another, with a word for each lane: words[reg * lanes + lane]. */
typedef struct wavemma_registers {
  const uint32_t* a;
  const uint32_t* b;
  const uint32_t* c;       /* Zeros if null. A sparse instruction accumulates in place, so give it `d` here. */
  const uint32_t* index;   /* For a sparse instruction; otherwise it is ignored. */
  const uint32_t* scale_a; /* For a scaled instruction, likewise. */
  const uint32_t* scale_b;
  uint32_t* d; /* It may be `c`, and overlaps nothing else. Bits that hold no element of D stay as they are. */
} wavemma_registers;

typedef enum wavemma_grade { WAVEMMA_ASSUMED, WAVEMMA_PUBLISHED, WAVEMMA_MEASURED } wavemma_grade;

/* How well the results are known. With assumed arithmetic, silicon may give other bits. */
typedef struct wavemma_evidence {
  wavemma_grade layout;
  wavemma_grade arithmetic;
  const char* note; /* The latest reason for a lower grade, or "". It lasts until the next run. */
} wavemma_evidence;

/* Returns null on failure. */
wavemma_instruction* wavemma_open(const wavemma_request* request);
/* Takes null too. */
void wavemma_close(wavemma_instruction* instruction);

/* Why this thread's last failed call failed. It lasts until the thread's next failure. */
const char* wavemma_error(void);

int wavemma_lanes(const wavemma_instruction* instruction);
/* 0 for an operand that the instruction lacks. */
int wavemma_register_count(const wavemma_instruction* instruction, wavemma_operand operand);

/* Returns 0, or -1 if an operand is missing. The caller's rounding and flush-to-zero modes play no part. */
int wavemma_run(wavemma_instruction* instruction, const wavemma_registers* registers);

/* For every run so far. Inputs with an unknown effect on silicon, such as unordered sparse indices, lower it. */
wavemma_evidence wavemma_evidence_of(const wavemma_instruction* instruction);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*, readability-identifier-naming, performance-enum-size) */

#endif
