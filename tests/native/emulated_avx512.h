// Included before a file of kernels, this gives it AVX-512 on a CPU that has only AVX2.
#pragma once

#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

// SIMDe 0.7 lacks this one.
inline simde__m512 floats_from_integers(simde__m512i x) {
  int32_t integers[16];
  float floats[16];
  simde_mm512_storeu_si512(integers, x);
  for (int i = 0; i < 16; ++i) floats[i] = float(integers[i]);
  return simde_mm512_loadu_ps(floats);
}
#undef _mm512_cvtepi32_ps
#define _mm512_cvtepi32_ps floats_from_integers

// And it gives this alias the wrong arguments.
#undef _mm512_madd_epi16
#define _mm512_madd_epi16 simde_mm512_madd_epi16
