// Kernels for x86-64 with AVX-512 VNNI. Only the int8 product is wider than AVX2's.
#include "floats_avx2.h"
#include "tiles.h"

namespace zhuyi {
namespace {

template <int Rows, int Panels>
void tile(const Product& p, int row, int panel) {
  const int8_t* x = p.rows + size_t(row) * p.depth;
  __m512i sums[Rows][Panels];
  for (int r = 0; r < Rows; ++r)
    for (int c = 0; c < Panels; ++c) sums[r][c] = _mm512_set1_epi32(-kWeightOffset * p.row_scales[row + r].sum);

  for (int k = 0; k < p.depth; k += kRun) {
    __m512i weights[Panels];
    for (int c = 0; c < Panels; ++c) weights[c] = _mm512_loadu_si512(panel_at(p, panel + c) + k * kPanel);
#pragma GCC unroll 8
    for (int r = 0; r < Rows; ++r) {
      const __m512i run = _mm512_set1_epi32(run_at(x + size_t(r) * p.depth + k));
      for (int c = 0; c < Panels; ++c) sums[r][c] = _mm512_dpbusd_epi32(sums[r][c], weights[c], run);
    }
  }

  int32_t results[Rows][Panels * kPanel];
#pragma GCC unroll 8
  for (int r = 0; r < Rows; ++r)
    for (int c = 0; c < Panels; ++c) _mm512_storeu_si512(results[r] + c * kPanel, sums[r][c]);
  for (int r = 0; r < Rows; ++r)
    for (int c = 0; c < Panels * kPanel; c += 8) {
      const __m256i eight = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(results[r] + c));
      finish(p, row + r, panel * kPanel + c, {_mm256_cvtepi32_ps(eight)});
    }
}

void multiply(const Product& p) {
  in_tiles<4>(p.panel_count, [&](auto panels, int panel) {
    in_tiles<4>(p.row_count,
                [&](auto rows, int row) { tile<decltype(rows)::value, decltype(panels)::value>(p, row, panel); });
  });
}

}  // namespace

const Kernels kAvx512Kernels = vector_kernels("avx512-vnni", multiply);

}  // namespace zhuyi
