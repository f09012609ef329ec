// Kernels for x86-64 with AVX-512 but no VNNI.
#include "wide_tiles.h"

namespace zhuyi {
namespace {

// As with AVX2, sums are widened once a group.
struct Narrow {
  static constexpr int kRows = 4, kPanels = 2;

  static __m512i widen_and_add(__m512i sums, __m512i pairs) {
    return _mm512_add_epi32(sums, _mm512_madd_epi16(pairs, _mm512_set1_epi16(1)));
  }

  static __m512i add_run(__m512i sums, __m512i weights, __m512i run) {
    return widen_and_add(sums, _mm512_maddubs_epi16(weights, run));
  }

  template <int Rows, int Panels>
  static void add_group(__m512i (&sums)[Rows][Panels], const Group& group) {
    __m512i weights[Panels][4];
#pragma GCC unroll 8
    for (int i = 0; i < 4 * Panels; ++i) weights[i / 4][i % 4] = group.weights(i / 4, i % 4);
#pragma GCC unroll 8
    for (int r = 0; r < Rows; ++r) {
      const __m512i runs[4] = {group.run(r, 0), group.run(r, 1), group.run(r, 2), group.run(r, 3)};
#pragma GCC unroll 2
      for (int c = 0; c < Panels; ++c) {
        const auto product = [&](int i) { return _mm512_maddubs_epi16(weights[c][i], runs[i]); };
        const __m512i first = _mm512_add_epi16(product(0), product(1));
        sums[r][c] = widen_and_add(sums[r][c], _mm512_add_epi16(first, _mm512_add_epi16(product(2), product(3))));
      }
    }
  }
};

}  // namespace

const Kernels kAvx512BwKernels = vector_kernels("avx512", multiply<Narrow>);

}  // namespace zhuyi
