// Kernels for x86-64 with AVX-512 VNNI.
#include "wide_tiles.h"

namespace zhuyi {
namespace {

struct Fused {
  static constexpr int kRows = 4, kPanels = 4;

  // In assembly where there is any, or GCC copies each sum to another register and back.
  static __m512i add_run(__m512i sums, __m512i weights, __m512i run) {
#if ZHUYI_GNU
    asm("vpdpbusd %1, %2, %0" : "+v"(sums) : "v"(run), "v"(weights));
    return sums;
#else
    return _mm512_dpbusd_epi32(sums, weights, run);
#endif
  }

  template <int Rows, int Panels>
  static void add_group(__m512i (&sums)[Rows][Panels], const Group& group) {
    if constexpr (Rows * Panels < 8) {
      // Few sums would each wait for the last. A group's own sums wait for nothing.
#pragma GCC unroll 8
      for (int n = 0; n < Rows * Panels; ++n) {
        const int r = n / Panels, c = n % Panels;
        __m512i own = _mm512_setzero_si512();
#pragma GCC unroll 4
        for (int i = 0; i < kGroup / kRun; ++i) own = add_run(own, group.weights(c, i), group.run(r, i));
        sums[r][c] = _mm512_add_epi32(sums[r][c], own);
      }
      return;
    }
    for (int i = 0; i < kGroup / kRun; ++i) {
      __m512i weights[Panels];
#pragma GCC unroll 4
      for (int c = 0; c < Panels; ++c) weights[c] = group.weights(c, i);
#pragma GCC unroll 4
      for (int r = 0; r < Rows; ++r) {
        const __m512i run = group.run(r, i);
#pragma GCC unroll 4
        for (int c = 0; c < Panels; ++c) sums[r][c] = add_run(sums[r][c], weights[c], run);
      }
    }
  }
};

}  // namespace

const Kernels kAvx512Kernels = vector_kernels("avx512-vnni", multiply<Fused>);

}  // namespace zhuyi
