// Included before a file of kernels, this gives it AVX-512 on a CPU that has only AVX2.
#pragma once

#define SIMDE_ENABLE_NATIVE_ALIASES
#include <math.h>
#include <simde/x86/avx512.h>
#include <string.h>

// SIMDe 0.7 lacks these.
namespace emulated {

template <class Lane, class Vector>
Lane lane(const Vector& x, int i) {
  Lane value;
  memcpy(&value, reinterpret_cast<const char*>(&x) + i * sizeof value, sizeof value);
  return value;
}

template <class Vector, class Function>
Vector from_lanes(const Function& value_of) {
  decltype(value_of(0)) lanes[16];
  for (int i = 0; i < 16; ++i) lanes[i] = value_of(i);
  Vector result;
  memcpy(&result, lanes, sizeof result);
  return result;
}

template <class Lane, class Vector>
simde__m512i widened_lanes(Vector x) {
  return from_lanes<simde__m512i>([&](int i) { return int32_t(lane<Lane>(x, i)); });
}

inline simde__m512 floats(simde__m512i x) {
  return from_lanes<simde__m512>([&](int i) { return float(lane<int32_t>(x, i)); });
}

inline simde__m512i integers(simde__m512 x) {
  return from_lanes<simde__m512i>([&](int i) { return int32_t(lrintf(lane<float>(x, i))); });
}

inline simde__m512 load_or_keep(simde__m512 fill, unsigned lanes, const float* from) {
  return from_lanes<simde__m512>([&](int i) { return lanes >> i & 1 ? from[i] : lane<float>(fill, i); });
}

inline simde__m512 permuted(simde__m512 x, int choice) {
  return from_lanes<simde__m512>([&](int i) { return lane<float>(x, i / 4 * 4 + (choice >> i % 4 * 2 & 3)); });
}

inline simde__m512 quarters(simde__m512 a, simde__m512 b, int choice) {
  return from_lanes<simde__m512>(
      [&](int i) { return lane<float>(i < 8 ? a : b, (choice >> i / 4 * 2 & 3) * 4 + i % 4); });
}

}  // namespace emulated

#undef _mm512_permute_ps
#undef _mm512_shuffle_f32x4
#define _mm512_cvtepi8_epi32 emulated::widened_lanes<int8_t>
#define _mm512_cvtepu16_epi32 emulated::widened_lanes<uint16_t>
#define _mm512_cvtepi32_ps emulated::floats
#define _mm512_cvtps_epi32 emulated::integers
#define _mm512_mask_loadu_ps emulated::load_or_keep
#define _mm512_permute_ps emulated::permuted
#define _mm512_shuffle_f32x4 emulated::quarters

// And it gives this alias the wrong arguments.
#undef _mm512_madd_epi16
#define _mm512_madd_epi16 simde_mm512_madd_epi16
