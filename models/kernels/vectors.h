/* Vectors as wide as the instruction set that this file is built for, and the few operations that C lacks. */
#pragma once

#include <math.h>

#include "models/kernels/kernels.h"

/* Lists of lanes, for shuffling two vectors of floats into one. Even and odd ones stay within their group of four,
 * which takes the cheapest instruction. */
#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#define X86(operation) _mm512_##operation
#define EVEN_LANES 0, 2, 16, 18, 4, 6, 20, 22, 8, 10, 24, 26, 12, 14, 28, 30
#define ODD_LANES 1, 3, 17, 19, 5, 7, 21, 23, 9, 11, 25, 27, 13, 15, 29, 31
#define EVEN_FOURS 0, 1, 2, 3, 8, 9, 10, 11, 16, 17, 18, 19, 24, 25, 26, 27
#define ODD_FOURS 4, 5, 6, 7, 12, 13, 14, 15, 20, 21, 22, 23, 28, 29, 30, 31
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#define X86(operation) _mm256_##operation
#define EVEN_LANES 0, 2, 8, 10, 4, 6, 12, 14
#define ODD_LANES 1, 3, 9, 11, 5, 7, 13, 15
#else
#define VECTOR_BYTES 16
#define X86(operation) _mm_##operation
#define EVEN_LANES 0, 2, 4, 6
#define ODD_LANES 1, 3, 5, 7
#endif

#ifdef __x86_64__
#include <immintrin.h>
#define NATIVE(x86, arm) X86(x86)
#else
#include <arm_neon.h>
#define NATIVE(x86, arm) arm
#endif

enum {
    LANES = VECTOR_BYTES / sizeof(float),
    DOUBLE_LANES = VECTOR_BYTES / sizeof(double),
    /* AVX-512 has twice the registers, so it keeps twice the sums in them. */
    REGISTER_SCALE = VECTOR_BYTES == 64 ? 2 : 1,
};

typedef float Floats __attribute__((vector_size(VECTOR_BYTES), aligned(4), may_alias));
typedef float HalfFloats __attribute__((vector_size(VECTOR_BYTES / 2)));
typedef float FourFloats __attribute__((vector_size(16)));
typedef double Doubles __attribute__((vector_size(VECTOR_BYTES), aligned(8), may_alias));
typedef uint32_t Bits __attribute__((vector_size(VECTOR_BYTES), aligned(4), may_alias));
typedef uint64_t DoubleBits __attribute__((vector_size(VECTOR_BYTES)));

#define FLOATS(pointer) (*(Floats *)(pointer))
#define DOUBLES(pointer) (*(Doubles *)(pointer))

/* For functions whose sizes are constants at each call, so that their loops unroll into registers. */
#define TEMPLATE static inline __attribute__((always_inline))
#if defined(__clang__) || defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
/* Here the pragma would make the build take minutes. Clang unrolls constant loops unasked. */
#define UNROLLED(index, count) for (size_t index = 0; index < (count); index++)
#else
#define UNROLLED(index, count) _Pragma("GCC unroll 16") for (size_t index = 0; index < (count); index++)
#endif

TEMPLATE Floats all_floats(float value) {
    return value - (Floats){0};
}

TEMPLATE Doubles all_doubles(double value) {
    return value - (Doubles){0};
}

TEMPLATE Floats larger(Floats a, Floats b) {
    return NATIVE(max_ps, vmaxq_f32)(a, b);
}

TEMPLATE Floats smaller(Floats a, Floats b) {
    return NATIVE(min_ps, vminq_f32)(a, b);
}

TEMPLATE Floats clamped(Floats values, float limit) {
    return smaller(larger(values, all_floats(-limit)), all_floats(limit));
}

/* NaN becomes -limit. */
TEMPLATE Doubles clamped_doubles(Doubles values, double limit) {
    return NATIVE(min_pd, vminnmq_f64)(NATIVE(max_pd, vmaxnmq_f64)(values, all_doubles(-limit)), all_doubles(limit));
}

TEMPLATE Doubles widened(const float *values) {
#if VECTOR_BYTES == 64
    return _mm512_cvtps_pd(_mm256_loadu_ps(values));
#elif VECTOR_BYTES == 32
    return _mm256_cvtps_pd(_mm_loadu_ps(values));
#else
    return (Doubles){values[0], values[1]};
#endif
}

TEMPLATE Floats joined(HalfFloats low, HalfFloats high) {
#if VECTOR_BYTES == 64
    return _mm512_insertf32x8(_mm512_castps256_ps512(low), high, 1);
#elif VECTOR_BYTES == 32
    return _mm256_set_m128(high, low);
#else
    return __builtin_shufflevector(low, high, 0, 1, 2, 3);
#endif
}

TEMPLATE Bits lane_numbers(void) {
    static const uint32_t numbers[PADDING] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return *(const Bits *)numbers;
}

TEMPLATE FourFloats add_four(FourFloats a, FourFloats b) {
    return a + b;
}

TEMPLATE FourFloats larger_four(FourFloats a, FourFloats b) {
#ifdef __x86_64__
    return _mm_max_ps(a, b);
#else
    return vmaxq_f32(a, b);
#endif
}

TEMPLATE float fold_lanes(Floats values, FourFloats (*join)(FourFloats, FourFloats)) {
    FourFloats four = __builtin_shufflevector(values, values, 0, 1, 2, 3);
#if VECTOR_BYTES >= 32
    four = join(four, __builtin_shufflevector(values, values, 4, 5, 6, 7));
#endif
#if VECTOR_BYTES == 64
    four = join(four, join(__builtin_shufflevector(values, values, 8, 9, 10, 11),
                           __builtin_shufflevector(values, values, 12, 13, 14, 15)));
#endif
    four = join(four, __builtin_shufflevector(four, four, 2, 3, 0, 1));
    return join(four, __builtin_shufflevector(four, four, 1, 0, 3, 2))[0];
}

TEMPLATE float sum_of_lanes(Floats values) {
    return fold_lanes(values, add_four);
}

TEMPLATE float largest_lane(Floats values) {
    return fold_lanes(values, larger_four);
}

TEMPLATE double sum_of_double_lanes(Doubles values) {
    double sum = 0;
    UNROLLED(lane, DOUBLE_LANES / 2)
    sum += values[lane] + values[lane + DOUBLE_LANES / 2];
    return sum;
}

/* 2^x for x <= 0, to float precision. It stops at 2^-40, which keeps slow subnormal numbers out of later sums. */
TEMPLATE Floats power_of_two(Floats x) {
    const float round_to_whole = 0x1.8p23F;
    x = larger(x, all_floats(-40));
    const Floats shifted = x + round_to_whole, r = x - (shifted - round_to_whole);
    const Floats minimax =
        1 + r * (0.693146978F + r * (0.240222421F + r * (0.0555073376F + r * (0.00967151361F + r * 0.00132647246F))));
    return (Floats)((Bits)minimax + ((Bits)shifted << 23));
}
