// Kernels for x86-64 with AVX2 and FMA.
#include "floats_avx2.h"
#include "vector.h"

namespace zhuyi {
namespace {

// Keeps the compiler from regrouping a chain of sums into a tree, which runs out of registers.
inline void keep_in_order([[maybe_unused]] __m256i& a, [[maybe_unused]] __m256i& b) {
#ifdef __GNUC__
  asm volatile("" : "+x"(a), "+x"(b));
#endif
}

inline __m256i splat_run(const int8_t* x) {
  int32_t run;
  memcpy(&run, x, sizeof run);
  return _mm256_set1_epi32(run);
}

// `Rows` rows times one panel.
template <int Rows>
void tile(const Product& p, int row, int panel) {
  const int8_t* x = p.rows + size_t(row) * p.depth;
  const auto* weights = reinterpret_cast<const __m256i*>(p.panels + size_t(panel) * kPanel * p.depth);
  const __m256i ones = _mm256_set1_epi16(1);
  __m256i sums[Rows][2];
  for (int r = 0; r < Rows; ++r)
    sums[r][0] = sums[r][1] = _mm256_set1_epi32(-kWeightOffset * p.row_scales[row + r].sum);

  for (int k = 0; k < p.depth; k += kGroup, weights += 8) {
    __m256i w[8];
    for (int i = 0; i < 8; ++i) w[i] = _mm256_load_si256(weights + i);
#pragma GCC unroll 8
    for (int r = 0; r < Rows; ++r) {
      const int8_t* group = x + size_t(r) * p.depth + k;
      __m256i run = splat_run(group);
      __m256i left = _mm256_maddubs_epi16(w[0], run), right = _mm256_maddubs_epi16(w[1], run);
#pragma GCC unroll 4
      for (int i = 1; i < kGroup / kRun; ++i) {
        run = splat_run(group + i * kRun);
        left = _mm256_add_epi16(left, _mm256_maddubs_epi16(w[2 * i], run));
        right = _mm256_add_epi16(right, _mm256_maddubs_epi16(w[2 * i + 1], run));
        keep_in_order(left, right);
      }
      sums[r][0] = _mm256_add_epi32(sums[r][0], _mm256_madd_epi16(left, ones));
      sums[r][1] = _mm256_add_epi32(sums[r][1], _mm256_madd_epi16(right, ones));
    }
  }

  for (int r = 0; r < Rows; ++r)
    for (int half = 0; half < 2; ++half) {
      const int column = panel * kPanel + 8 * half;
      float* out = p.out + (row + r) * p.stride + column;
      const Floats scale = splat(p.row_scales[row + r].scale) * load(p.column_scales + column);
      const Floats y = Floats{_mm256_cvtepi32_ps(sums[r][half])} * scale + load(p.bias + column);
      store(out, p.finish == Finish::kAdd ? load(out) + y : p.finish == Finish::kRelu ? max(splat(0), y) : y);
    }
}

void multiply(const Product& p) {
  for (int panel = 0; panel < p.panel_count; ++panel) {
    int row = 0;
    for (; row + 4 <= p.row_count; row += 4) tile<4>(p, row, panel);
    switch (p.row_count - row) {
      case 3: tile<3>(p, row, panel); break;
      case 2: tile<2>(p, row, panel); break;
      case 1: tile<1>(p, row, panel); break;
    }
  }
}

}  // namespace

const Kernels kAvx2Kernels = {"avx2",      quantize, quantize_weights, multiply, normalize,
                              to_bfloat16, attend,   swish,            exp_sum,  find_above};

}  // namespace zhuyi
