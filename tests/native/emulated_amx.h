// Included before a file of kernels, this gives it AMX's bfloat16 product on a CPU that has only AVX2.
#pragma once

#include <immintrin.h>
#include <string.h>

#include "emulated_avx512.h"

namespace emulated {

inline thread_local uint16_t tiles[8][16][32];

inline float widened(uint16_t half) {
  const uint32_t bits = uint32_t(half) << 16;
  float x;
  memcpy(&x, &bits, sizeof x);
  return x;
}

inline void load(int tile, const void* from, size_t stride) {
  for (int line = 0; line < 16; ++line) memcpy(tiles[tile][line], static_cast<const char*>(from) + line * stride, 64);
}

inline void store(int tile, void* to, size_t stride) {
  for (int line = 0; line < 16; ++line) memcpy(static_cast<char*>(to) + line * stride, tiles[tile][line], 64);
}

inline void multiply(int out, int left, int right) {
  float sums[16][16];
  store(out, sums, 64);
  for (int row = 0; row < 16; ++row)
    for (int k = 0; k < 32; ++k)
      for (int column = 0; column < 16; ++column)
        sums[row][column] += widened(tiles[left][row][k]) * widened(tiles[right][k / 2][2 * column + k % 2]);
  load(out, sums, 64);
}

inline simde__m512i rounded(simde__m512 high, simde__m512 low) {
  uint32_t bits[32];
  uint16_t halves[32];
  simde_mm512_storeu_ps(bits, low);
  simde_mm512_storeu_ps(bits + 16, high);
  for (int i = 0; i < 32; ++i) halves[i] = (bits[i] + 0x7FFF + (bits[i] >> 16 & 1)) >> 16;
  return simde_mm512_loadu_si512(halves);
}

inline simde__m512 load_lanes(unsigned lanes, const float* from) {
  return load_or_keep(simde_mm512_setzero_ps(), lanes, from);
}

inline void store_lanes(float* to, unsigned lanes, simde__m512 values) {
  float x[16];
  simde_mm512_storeu_ps(x, values);
  for (int i = 0; i < 16; ++i)
    if (lanes >> i & 1) to[i] = x[i];
}

}  // namespace emulated

#undef _tile_zero
#undef _tile_loadd
#undef _tile_stream_loadd
#undef _tile_stored
#undef _tile_dpbf16ps
#define _tile_loadconfig(layout) static_cast<void>(layout)
#define _tile_release()
#define _tile_zero(tile) memset(emulated::tiles[tile], 0, sizeof emulated::tiles[tile])
#define _tile_loadd emulated::load
#define _tile_stream_loadd emulated::load
#define _tile_stored emulated::store
#define _tile_dpbf16ps emulated::multiply
#define _mm512_cvtne2ps_pbh emulated::rounded
#define _mm512_maskz_loadu_ps emulated::load_lanes
#define _mm512_mask_storeu_ps emulated::store_lanes
