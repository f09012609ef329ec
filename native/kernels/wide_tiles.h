// The int8 product of AVX-512, with VNNI or without. The rules of lanes.h hold here too.
#pragma once

#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic ignored "-Wuninitialized"  // GCC 12 says so of its own intrinsics
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include "floats_avx512.h"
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

template <int Rows, int Panels>
inline void finish(const Product& p, int row, int panel, const __m512i (&sums)[Rows][Panels]) {
  with_finish(p.finish, [&](auto how) {
#pragma GCC unroll 8
    for (int r = 0; r < Rows; ++r) {
      Floats floats[Panels];
#pragma GCC unroll 4
      for (int c = 0; c < Panels; ++c) floats[c] = {_mm512_cvtepi32_ps(sums[r][c])};
      finish<decltype(how)::value>(p, row + r, panel, floats);
    }
  });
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
  finish(p, row, panel, sums);
}

// Adds some runs of one row, times `Panels` panels. Two runs at a time hide the latency of the sums.
template <class Kind, int Panels>
inline void add_runs(__m512i (&sums)[Panels], const Run* run, const Run* end, const uint8_t* weights, size_t depth) {
  __m512i even[Panels], odd[Panels];
  const auto add = [&](__m512i(&to)[Panels], const Run& one) {
#pragma GCC unroll 4
    for (int c = 0; c < Panels; ++c)
      to[c] = Kind::add_run(to[c], _mm512_loadu_si512(weights + c * depth * kPanel + one.offset),
                            _mm512_set1_epi32(one.values));
  };
#pragma GCC unroll 4
  for (int c = 0; c < Panels; ++c) even[c] = sums[c], odd[c] = _mm512_setzero_si512();
  for (; run < end; run += 2) add(even, run[0]), add(odd, run[1]);
#pragma GCC unroll 4
  for (int c = 0; c < Panels; ++c) sums[c] = _mm512_add_epi32(even[c], odd[c]);
}

// All rows times `Panels` panels, over the runs that are not zero. A stretch of the weights stays in the first-level
// cache while many rows use it, and the next comes from memory meanwhile.
template <class Kind, int Panels>
[[gnu::flatten]] void sparse_strip(const Product& given, int panel) {
  constexpr int kMostRows = 64, kLines = kStretch * kPanel / 64;
  const Product p = given;
  const int count = stretches(p.depth);
  __m512i sums[kMostRows][1][Panels];
  for (int first = 0; first < p.row_count; first += kMostRows) {
    const int rows = p.row_count - first < kMostRows ? p.row_count - first : kMostRows;
    const int lines = first || rows < kFewRows ? 0 : (kLines + rows - 1) / rows;
    for (int r = 0; r < rows; ++r)
      for (int c = 0; c < Panels; ++c) sums[r][0][c] = first_sums(p, first + r);
    for (int stretch = 0; stretch < count; ++stretch) {
      uintptr_t ahead = stretch + 1 < count ? weights_from(p, panel) + (stretch + 1) * kStretch * kPanel
                                            : weights_from(p, panel + Panels);
      for (int r = 0; r < rows; ++r) {
        for (int i = 0; i < lines; ++i, ahead += 64)
#pragma GCC unroll 4
          for (int c = 0; c < Panels; ++c)
            ZHUYI_PREFETCH(reinterpret_cast<const void*>(ahead + size_t(c) * p.depth * kPanel), 2);
        const int32_t* starts = p.run_starts + (first + r) * count + stretch;
        add_runs<Kind>(sums[r][0], p.runs + starts[0], p.runs + starts[1], panel_at(p, panel), p.depth);
      }
    }
    for (int r = 0; r < rows; ++r) finish(p, first + r, panel, sums[r]);
  }
}

// All rows times `Panels` panels. The next panels come from memory meanwhile, as in avx2.cpp.
template <class Kind, int Panels>
void strip(const Product& p, int panel) {
  if (p.runs) return sparse_strip<Kind, Panels>(p, panel);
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
