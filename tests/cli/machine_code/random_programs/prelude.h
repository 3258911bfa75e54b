// Opens every random program, for the GPU and for the host. The generator defines kLanes and kGroupSize before it.
#pragma clang fp contract(off)

using i8 = signed char;
using u8 = unsigned char;
using i16 = short;
using u16 = unsigned short;
using i32 = int;
using u32 = unsigned;
using i64 = long long;
using u64 = unsigned long long;
using i128 = __int128;
using u128 = unsigned __int128;
using f16 = _Float16;
using bf16 = __bf16;
using f32 = float;
using f64 = double;

#ifdef __HIP__
#define DEVICE __attribute__((device))
#define FMA_F16(a, b, c) f16(__builtin_fmaf16(a, b, c))
#else
#define DEVICE
// Through float it would round twice. A double holds every bit that can decide the rounding.
#define FMA_F16(a, b, c) f16(f64(a) * f64(b) + f64(c))

// The compiler calls this to narrow a float, and libgcc has it only from version 13.
extern "C" bf16 __truncsfbf2(f32 x) {
  const u32 bits = __builtin_bit_cast(u32, x);
  return __builtin_bit_cast(bf16, u16(x != x ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16));
}

// The C library lacks these.
extern "C" f16 sqrtf16(f16 x) { return f16(__builtin_sqrt(x)); }
extern "C" f16 ldexpf16(f16 x, int exponent) { return f16(__builtin_ldexp(x, exponent)); }
#endif

#define INLINE DEVICE static inline __attribute__((always_inline))
#define NOINLINE DEVICE static __attribute__((noinline))

// A table has a row for each value, and in it 16 bytes for each lane.
#define AT(type, table, row, lane) (*(type*)((table) + (row) * kLanes + (lane)))

template <class T>
INLINE T lesser(T a, T b) {
  return b < a ? b : a;
}

template <class T>
INLINE T greater(T a, T b) {
  return a < b ? b : a;
}

// The language leaves a NaN's sign and payload open, so they must not reach another value.
template <class T>
INLINE T or_one(T x) {
  return x != x ? T(1) : x;
}
