// Kernels for x86-64 with AVX-512 VNNI. Only the int8 product is wider than AVX2's.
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
