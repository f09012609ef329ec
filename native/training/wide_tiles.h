// What the AVX-512 products share, with VNNI or without. Only the products are wider than AVX2's.
#pragma once

#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic ignored "-Wuninitialized"  // GCC 12 says so of its own intrinsics
#endif
#include "product.h"
#include "softmax.h"

namespace zhuyi {
namespace {

using Sums = __m512i[8][2];  // eight rows times two panels

inline void start_sums(Sums& sums, const int32_t* starts) {
#pragma GCC unroll 8
  for (int r = 0; r < 8; ++r) sums[r][0] = sums[r][1] = _mm512_set1_epi32(starts ? starts[r] : 0);
}

// Runs `first` to `last` of the rows from `row` on.
template <class Kind>
inline void add_runs(const Patch& s, int row, int first, int last, Sums& sums) {
  const int16_t *left = s.left + first * kLine + 2 * row, *right = s.right + first * kLine;
  const int16_t* const end = s.right + last * kLine;
  const size_t next_panel = size_t(s.depth) * kBlock;
  do {
    const __m512i low = _mm512_loadu_si512(right), high = _mm512_loadu_si512(right + next_panel);
#pragma GCC unroll 8
    for (int r = 0; r < 8; ++r) {
      const __m512i runs = _mm512_set1_epi32(run_at(left + 2 * r));
      Kind::multiply_add(runs, low, sums[r][0]);
      Kind::multiply_add(runs, high, sums[r][1]);
    }
    left += kLine, right += kLine;
  } while (right != end);
}

template <class Kind, bool Add>
[[gnu::noinline]] void tile(const Patch& s, int row) {
  const size_t stride = s.stride;
  float* out = s.out + row * stride;
#pragma GCC unroll 8
  for (int r = 0; r < 8; ++r) {
    ZHUYI_PREFETCH(out + r * stride + kBlock - 1, 1);
    ZHUYI_PREFETCH(out + r * stride + 2 * kBlock - 1, 1);
  }
  Sums sums;
  Kind::add_up(s, row, sums);
  const float* scales = s.left_scales + row;
  const __m512 right_scales[2] = {_mm512_loadu_ps(s.right_scales), _mm512_loadu_ps(s.right_scales + kBlock)};
  const __m512 bias[2] = {_mm512_loadu_ps(s.bias), _mm512_loadu_ps(s.bias + kBlock)};
  const __m512 beta = _mm512_set1_ps(s.beta), floor = _mm512_set1_ps(s.floor);
#pragma GCC unroll 8
  for (int r = 0; r < 8; ++r, out += stride) {
    const __m512 scale = _mm512_set1_ps(scales[r]);
#pragma GCC unroll 2
    for (int half = 0; half < 2; ++half) {
      __m512 y =
          _mm512_fmadd_ps(_mm512_mul_ps(_mm512_cvtepi32_ps(sums[r][half]), scale), right_scales[half], bias[half]);
      if (Add) y = _mm512_fmadd_ps(_mm512_loadu_ps(out + kBlock * half), beta, y);
      _mm512_storeu_ps(out + kBlock * half, _mm512_max_ps(floor, y));
    }
  }
}

// Kind::add_up gives the sums of eight rows.
template <class Kind>
struct Tiles : Kind {
  static constexpr int kWidth = 2 * kBlock;

  template <bool Add>
  static void fill(const Patch& s) {
    tile<Kind, Add>(s, 0), tile<Kind, Add>(s, 8);
  }
};

}  // namespace
}  // namespace zhuyi
