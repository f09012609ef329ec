// Kernels for x86-64 with AVX2 and FMA.
#include "floats_avx2.h"
#include "floats_paired.h"
#include "tiles.h"

namespace zhuyi {
namespace {

constexpr int kTileRows = 4;

// Keeps the compiler from regrouping a chain of sums into a tree, which runs out of registers.
#if ZHUYI_GNU
inline void keep_in_order(__m256i& a, __m256i& b) { asm volatile("" : "+x"(a), "+x"(b)); }
#else
inline void keep_in_order(__m256i&, __m256i&) {}
#endif

inline __m256i widen_and_add(__m256i sums, __m256i pairs) {
  return _mm256_add_epi32(sums, _mm256_madd_epi16(pairs, _mm256_set1_epi16(1)));
}

inline __m256i first_sums(const Product& p, int row) {
  return _mm256_set1_epi32(-kWeightOffset * p.row_scales[row].sum);
}

inline void finish(const Product& p, int row, int panel, __m256i left, __m256i right) {
  finish(p, row, panel, Floats{{_mm256_cvtepi32_ps(left)}, {_mm256_cvtepi32_ps(right)}});
}

// `Rows` rows times one panel. Meanwhile it asks for `Lines` cache lines a group, from `ahead` on.
template <int Rows, int Lines>
void tile(const Product& given, int row, int panel, uintptr_t ahead) {
  const Product p = given;  // a copy, which stores cannot alias, stays in registers
  const int8_t* x = p.rows + size_t(row) * p.depth;
  const auto* weights = reinterpret_cast<const __m256i*>(panel_at(p, panel));
  __m256i sums[Rows][2];
  for (int r = 0; r < Rows; ++r) sums[r][0] = sums[r][1] = first_sums(p, row + r);

  for (int k = 0; k < p.depth; k += kGroup, weights += 8) {
    for (int i = 0; i < Lines; ++i, ahead += 64) ZHUYI_PREFETCH(reinterpret_cast<const void*>(ahead), 2);
    __m256i w[8];
    for (int i = 0; i < 8; ++i) w[i] = _mm256_load_si256(weights + i);
#pragma GCC unroll 8
    for (int r = 0; r < Rows; ++r) {
      const int8_t* group = x + size_t(r) * p.depth + k;
      __m256i run = _mm256_set1_epi32(run_at(group));
      __m256i left = _mm256_maddubs_epi16(w[0], run), right = _mm256_maddubs_epi16(w[1], run);
#pragma GCC unroll 4
      for (int i = 1; i < kGroup / kRun; ++i) {
        run = _mm256_set1_epi32(run_at(group + i * kRun));
        left = _mm256_add_epi16(left, _mm256_maddubs_epi16(w[2 * i], run));
        right = _mm256_add_epi16(right, _mm256_maddubs_epi16(w[2 * i + 1], run));
        keep_in_order(left, right);
      }
      sums[r][0] = widen_and_add(sums[r][0], left);
      sums[r][1] = widen_and_add(sums[r][1], right);
    }
  }
#pragma GCC unroll 8
  for (int r = 0; r < Rows; ++r) finish(p, row + r, panel, sums[r][0], sums[r][1]);
}

// One row times one panel, over the runs that are not zero.
void sparse_row(const Product& p, int row, int panel) {
  const uint8_t* weights = panel_at(p, panel);
  __m256i left = first_sums(p, row), right = left;
  const int32_t* starts = p.run_starts + row * stretches(p.depth);
  const Run* end = p.runs + starts[stretches(p.depth)];
#pragma GCC unroll 4
  for (const Run* run = p.runs + starts[0]; run < end; ++run) {
    const auto* w = reinterpret_cast<const __m256i*>(weights + run->offset);
    const __m256i values = _mm256_set1_epi32(run->values);
    left = widen_and_add(left, _mm256_maddubs_epi16(_mm256_load_si256(w), values));
    right = widen_and_add(right, _mm256_maddubs_epi16(_mm256_load_si256(w + 1), values));
  }
  finish(p, row, panel, left, right);
}

void multiply(const Product& p) {
  const size_t quarter = size_t(p.depth) * kPanel / 4;
  for (int panel = 0; panel < p.panel_count; ++panel) {
    const uintptr_t next = weights_from(p, panel + 1);
    if (p.runs) {
      const size_t share = p.row_count < kFewRows ? 0 : 4 * quarter / p.row_count;
      for (int row = 0; row < p.row_count; ++row) {
        for (size_t i = 0; i < share; i += 64) ZHUYI_PREFETCH(reinterpret_cast<const void*>(next + row * share + i), 2);
        sparse_row(p, row, panel);
      }
      continue;
    }
    // The next panel comes from memory while this one is multiplied: a quarter of it in each of
    // the first four tiles, or all of it in the first if there are fewer.
    const bool gradual = p.row_count >= 4 * kTileRows;
    in_tiles<kTileRows>(p.row_count, [&](auto rows, int row) {
      constexpr int kRows = decltype(rows)::value;
      if (gradual && row < 4 * kTileRows) return tile<kRows, 1>(p, row, panel, next + row / kTileRows * quarter);
      row ? tile<kRows, 0>(p, row, panel, 0) : tile<kRows, 4>(p, row, panel, next);
    });
  }
}

}  // namespace

const Kernels kAvx2Kernels = vector_kernels("avx2", multiply);

}  // namespace zhuyi
