// The int8 product of AVX-512, with VNNI or without. The rules of lanes.h hold here too.
#pragma once

#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic ignored "-Wuninitialized"  // GCC 12 says so of its own intrinsics
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include "floats_avx2.h"
#include "tiles.h"

namespace zhuyi {
namespace {

// The inputs of a group in a tile's rows, and their weights in its panels.
struct Group {
  const int8_t* rows;
  const uint8_t* panels;
  size_t depth;

  __m512i run(int row, int i) const { return _mm512_set1_epi32(run_at(rows + row * depth + i * kRun)); }
  __m512i weights(int panel, int i) const { return _mm512_loadu_si512(panels + (panel * depth + i * kRun) * kPanel); }
};

inline __m512i first_sums(const Product& p, int row) {
  return _mm512_set1_epi32(-kWeightOffset * p.row_scales[row].sum);
}

// The `finish` of tiles.h, for a whole panel.
inline void finish(const Product& p, int row, int panel, __m512i sums) {
  const int column = panel * kPanel;
  float* out = p.out + row * p.stride + column;
  const __m512 scales =
      _mm512_mul_ps(_mm512_set1_ps(p.row_scales[row].scale), _mm512_loadu_ps(p.column_scales + column));
  __m512 y = _mm512_add_ps(_mm512_mul_ps(_mm512_cvtepi32_ps(sums), scales), _mm512_loadu_ps(p.bias + column));
  if (p.finish == Finish::kAdd) y = _mm512_add_ps(_mm512_loadu_ps(out), y);
  if (p.finish == Finish::kRelu) y = _mm512_max_ps(_mm512_setzero_ps(), y);
  _mm512_storeu_ps(out, y);
}

// `Rows` rows times `Panels` panels. Meanwhile it asks for `Lines` cache lines a group, from `ahead` on.
template <class Kind, int Rows, int Panels, int Lines>
[[gnu::flatten]] void tile(const Product& given, int row, int panel, uintptr_t ahead) {
  const Product p = given;  // a copy, which stores cannot alias, stays in registers
  __m512i sums[Rows][Panels];
#pragma GCC unroll 8
  for (int r = 0; r < Rows; ++r)
#pragma GCC unroll 4
    for (int c = 0; c < Panels; ++c) sums[r][c] = first_sums(p, row + r);
  Group group = {p.rows + size_t(row) * p.depth, panel_at(p, panel), size_t(p.depth)};
  for (int k = 0; k < p.depth; k += kGroup, group.rows += kGroup, group.panels += kGroup * kPanel) {
#pragma GCC unroll 16
    for (int i = 0; i < Lines; ++i, ahead += 64) ZHUYI_PREFETCH(reinterpret_cast<const void*>(ahead), 2);
    Kind::add_group(sums, group);
  }
#pragma GCC unroll 8
  for (int r = 0; r < Rows; ++r)
#pragma GCC unroll 4
    for (int c = 0; c < Panels; ++c) finish(p, row + r, panel + c, sums[r][c]);
}

// One row times `Panels` panels, over the runs that are not zero.
template <class Kind, int Panels>
[[gnu::flatten]] void sparse_row(const Product& p, int row, int panel) {
  const uint8_t* weights = panel_at(p, panel);
  const size_t next_panel = size_t(p.depth) * kPanel;
  __m512i sums[Panels];
#pragma GCC unroll 4
  for (int c = 0; c < Panels; ++c) sums[c] = first_sums(p, row);
  const Run* end = p.runs + p.run_starts[row + 1];
  for (const Run* run = p.runs + p.run_starts[row]; run < end; ++run)
#pragma GCC unroll 4
    for (int c = 0; c < Panels; ++c)
      sums[c] = Kind::add_run(sums[c], _mm512_loadu_si512(weights + c * next_panel + run->offset),
                              _mm512_set1_epi32(run->values));
#pragma GCC unroll 4
  for (int c = 0; c < Panels; ++c) finish(p, row, panel + c, sums[c]);
}

// All rows times `Panels` panels. The next panels come from memory meanwhile, as in avx2.cpp.
template <class Kind, int Panels>
void strip(const Product& p, int panel) {
  if (p.runs) {
    for (int row = 0; row < p.row_count; ++row) sparse_row<Kind, Panels>(p, row, panel);
    return;
  }
  const uintptr_t next = weights_from(p, panel + Panels);
  const size_t quarter = size_t(p.depth) * kPanel * Panels / 4;
  const bool gradual = p.row_count >= 4 * Kind::kRows;
  in_tiles<Kind::kRows>(p.row_count, [&](auto rows, int row) {
    constexpr int kRows = decltype(rows)::value;
    if (gradual && row < 4 * Kind::kRows)
      return tile<Kind, kRows, Panels, Panels>(p, row, panel, next + row / Kind::kRows * quarter);
    row ? tile<Kind, kRows, Panels, 0>(p, row, panel, 0) : tile<Kind, kRows, Panels, 4 * Panels>(p, row, panel, next);
  });
}

template <class Kind>
void multiply(const Product& p) {
  in_tiles<Kind::kPanels>(p.panel_count,
                          [&](auto panels, int panel) { strip<Kind, decltype(panels)::value>(p, panel); });
}

}  // namespace
}  // namespace zhuyi
