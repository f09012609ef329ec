// Sixteen floats in an AVX-512 register. Every result has the same bits as with floats_paired.h on AVX2.
#pragma once

#include "floats_avx2.h"

namespace zhuyi {
namespace {

constexpr int kSumsInRegisters = 16;  // vectors

struct Floats {
  __m512 v;
};

inline Floats splat(float x) { return {_mm512_set1_ps(x)}; }
inline Floats load(const float* x) { return {_mm512_loadu_ps(x)}; }
inline Floats load_first(const float* x, int count, Floats fill) {
  return {_mm512_mask_loadu_ps(fill.v, __mmask16(count > 0 ? (1 << count) - 1 : 0), x)};
}
inline void store(float* x, Floats a) { _mm512_storeu_ps(x, a.v); }
inline Floats operator+(Floats a, Floats b) { return {_mm512_add_ps(a.v, b.v)}; }
inline Floats operator-(Floats a, Floats b) { return {_mm512_sub_ps(a.v, b.v)}; }
inline Floats operator*(Floats a, Floats b) { return {_mm512_mul_ps(a.v, b.v)}; }
inline Floats operator/(Floats a, Floats b) { return {_mm512_div_ps(a.v, b.v)}; }
inline Floats fused(Floats a, Floats b, Floats c) { return {_mm512_fmadd_ps(a.v, b.v, c.v)}; }
inline Floats max(Floats a, Floats b) { return {_mm512_max_ps(a.v, b.v)}; }
inline Floats magnitude(Floats a) { return {_mm512_abs_ps(a.v)}; }
inline Floats nearest(Floats a) { return {_mm512_roundscale_ps(a.v, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC)}; }
inline int bits_above(Floats a, Floats b) { return _mm512_cmp_ps_mask(a.v, b.v, _CMP_GT_OQ); }

inline Floats power_of_two(Floats n) {
  const __m512i exponent = _mm512_add_epi32(_mm512_cvtps_epi32(n.v), _mm512_set1_epi32(127));
  return {_mm512_castsi512_ps(_mm512_slli_epi32(exponent, 23))};
}

inline Floats widen(const uint16_t* x) {
  const __m512i words = _mm512_cvtepu16_epi32(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(x)));
  return {_mm512_castsi512_ps(_mm512_slli_epi32(words, 16))};
}

inline Floats widen(const int8_t* x) {
  return {_mm512_cvtepi32_ps(_mm512_cvtepi8_epi32(_mm_loadu_si128(reinterpret_cast<const __m128i*>(x))))};
}

inline void store_bytes(int8_t* out, Floats a) {
  _mm_storeu_si128(reinterpret_cast<__m128i*>(out), _mm512_cvtsepi32_epi8(_mm512_cvtps_epi32(a.v)));
}

inline eight::Floats low_half(Floats a) { return {_mm512_castps512_ps256(a.v)}; }
inline eight::Floats high_half(Floats a) {
  return {_mm256_castpd_ps(_mm512_extractf64x4_pd(_mm512_castps_pd(a.v), 1))};
}

inline eight::Floats folded(Floats a) { return low_half(a) + high_half(a); }
inline float total(Floats a) { return total(folded(a)); }
inline float largest(Floats a) { return largest(max(low_half(a), high_half(a))); }

// Adds two choices of the four quarters that `a` and `b` have each.
template <int First, int Second>
inline __m512 add_quarters(__m512 a, __m512 b) {
  return _mm512_add_ps(_mm512_shuffle_f32x4(a, b, First), _mm512_shuffle_f32x4(a, b, Second));
}

inline Floats lane_sums(Floats a, Floats b, Floats c, Floats d) {
  const __m512 fours = add_quarters<0x88, 0xDD>(add_quarters<0x44, 0xEE>(a.v, b.v), add_quarters<0x44, 0xEE>(c.v, d.v));
  return {_mm512_add_ps(fours, _mm512_permute_ps(fours, 0xB1))};
}

}  // namespace
}  // namespace zhuyi
