// Eight floats in an AVX2 register. Training works with these, and the engine with sixteen at a time.
#pragma once

#include <immintrin.h>

#include <cstdint>

namespace zhuyi {
namespace {
namespace eight {

struct Floats {
  __m256 v;
};

inline Floats splat(float x) { return {_mm256_set1_ps(x)}; }
inline Floats load(const float* x) { return {_mm256_loadu_ps(x)}; }
// Loads `count` values, which may be too few or none, and takes the others from `fill`.
inline Floats load_first(const float* x, int count, Floats fill) {
  const __m256i mask = _mm256_cmpgt_epi32(_mm256_set1_epi32(count), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
  return {_mm256_blendv_ps(fill.v, _mm256_maskload_ps(x, mask), _mm256_castsi256_ps(mask))};
}
inline void store(float* x, Floats a) { _mm256_storeu_ps(x, a.v); }
inline Floats operator+(Floats a, Floats b) { return {_mm256_add_ps(a.v, b.v)}; }
inline Floats operator-(Floats a, Floats b) { return {_mm256_sub_ps(a.v, b.v)}; }
inline Floats operator*(Floats a, Floats b) { return {_mm256_mul_ps(a.v, b.v)}; }
inline Floats operator/(Floats a, Floats b) { return {_mm256_div_ps(a.v, b.v)}; }
inline Floats fused(Floats a, Floats b, Floats c) { return {_mm256_fmadd_ps(a.v, b.v, c.v)}; }
// A NaN in `b` comes through.
inline Floats max(Floats a, Floats b) { return {_mm256_max_ps(a.v, b.v)}; }
inline Floats magnitude(Floats a) { return {_mm256_andnot_ps(_mm256_set1_ps(-0.0f), a.v)}; }
inline Floats nearest(Floats a) { return {_mm256_round_ps(a.v, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC)}; }
// Returns a bit for each of the eight comparisons.
inline int bits_above(Floats a, Floats b) { return _mm256_movemask_ps(_mm256_cmp_ps(a.v, b.v, _CMP_GT_OQ)); }

inline Floats power_of_two(Floats n) {
  const __m256i exponent = _mm256_add_epi32(_mm256_cvtps_epi32(n.v), _mm256_set1_epi32(127));
  return {_mm256_castsi256_ps(_mm256_slli_epi32(exponent, 23))};
}

// Loads eight bfloat16 values.
inline Floats widen(const uint16_t* x) {
  const __m256i twice = _mm256_broadcastsi128_si256(_mm_loadu_si128(reinterpret_cast<const __m128i*>(x)));
  const __m256i to_high_halves =
      _mm256_setr_epi16(-1, 0x0100, -1, 0x0302, -1, 0x0504, -1, 0x0706, -1, 0x0908, -1, 0x0B0A, -1, 0x0D0C, -1, 0x0F0E);
  return {_mm256_castsi256_ps(_mm256_shuffle_epi8(twice, to_high_halves))};
}

// Loads eight int8 values.
inline Floats widen(const int8_t* x) {
  return {_mm256_cvtepi32_ps(_mm256_cvtepi8_epi32(_mm_loadl_epi64(reinterpret_cast<const __m128i*>(x))))};
}

// Stores sixteen whole numbers as int8.
inline void store_bytes(int8_t* out, Floats low, Floats high) {
  const __m256i words = _mm256_packs_epi32(_mm256_cvtps_epi32(low.v), _mm256_cvtps_epi32(high.v));
  const __m128i bytes = _mm_packs_epi16(_mm256_castsi256_si128(words), _mm256_extracti128_si256(words, 1));
  _mm_storeu_si128(reinterpret_cast<__m128i*>(out), _mm_shuffle_epi32(bytes, _MM_SHUFFLE(3, 1, 2, 0)));
}

inline float total(Floats a) {
  __m128 x = _mm_add_ps(_mm256_castps256_ps128(a.v), _mm256_extractf128_ps(a.v, 1));
  x = _mm_add_ps(x, _mm_movehl_ps(x, x));
  return _mm_cvtss_f32(_mm_add_ss(x, _mm_movehdup_ps(x)));
}

inline float largest(Floats a) {
  __m128 x = _mm_max_ps(_mm256_castps256_ps128(a.v), _mm256_extractf128_ps(a.v, 1));
  x = _mm_max_ps(x, _mm_movehl_ps(x, x));
  return _mm_cvtss_f32(_mm_max_ss(x, _mm_movehdup_ps(x)));
}

// The sum of a's halves beside the sum of b's.
inline __m256 add_halves(__m256 a, __m256 b) {
  return _mm256_add_ps(_mm256_blend_ps(a, b, 0xF0), _mm256_permute2f128_ps(a, b, 0x21));
}

inline __m256 add_neighbours(__m256 a, __m256 b) {
  return _mm256_add_ps(_mm256_shuffle_ps(a, b, 0x88), _mm256_shuffle_ps(a, b, 0xDD));
}

// (x0 + x4) + (x1 + x5) and (x2 + x6) + (x3 + x7) of both vectors, each twice.
inline Floats lane_sums(Floats a, Floats b) {
  const __m256 halves = add_halves(a.v, b.v);
  return {add_neighbours(halves, halves)};
}

// The totals of eight vectors.
inline Floats totals(const Floats* x) {
  return {add_halves(add_neighbours(add_neighbours(x[0].v, x[1].v), add_neighbours(x[2].v, x[3].v)),
                     add_neighbours(add_neighbours(x[4].v, x[5].v), add_neighbours(x[6].v, x[7].v)))};
}

}  // namespace eight
}  // namespace
}  // namespace zhuyi
