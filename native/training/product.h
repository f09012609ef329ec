// Products in integers: x86 multiplies twice as many of 16 bits at a time as floats, and four times as many of 8.
#pragma once

#include "panels.h"

namespace zhuyi {
namespace {

// A panel of the left side, some of the right's, and where their products go.
struct Patch {
  const int16_t* left;
  int16_t* right;
  int runs, depth;
  int32_t* starts;  // [stretches, kBlock]: of the sums of each row, to take the right side's offset out again
  const float *left_scales, *right_scales, *bias;
  float beta, floor;
  float* out;
  size_t stride;
};

constexpr int kLine = 2 * kBlock;  // a run of each of a panel's vectors, counted in 16 bits
constexpr int kStretchRuns = kStretch / 4;

// The types of a product's sides, and how its sums start. `Tiles` adds the rest.
struct Words {
  using Left = Int16;
  using Right = Int16;

  static void start(Patch&) {}
};

struct NarrowBytes {
  using Left = NarrowInt8<0>;
  using Right = NarrowInt8<kNarrowMost>;

  static void start(Patch& s) {
    const auto* line = reinterpret_cast<const __m256i*>(s.left);
    auto* starts = reinterpret_cast<__m256i*>(s.starts);
    for (int first = 0; first < s.runs; first += kStretchRuns, starts += 2) {
      __m256i sums[2] = {_mm256_setzero_si256(), _mm256_setzero_si256()};
      for (int runs = s.runs - first < kStretchRuns ? s.runs - first : kStretchRuns; runs; --runs)
        for (__m256i& sum : sums)
          sum = _mm256_sub_epi16(sum, _mm256_maddubs_epi16(_mm256_set1_epi8(kNarrowMost), _mm256_load_si256(line++)));
      _mm256_storeu_si256(starts, sums[0]);
      _mm256_storeu_si256(starts + 1, sums[1]);
    }
  }
};

// A patch that overhangs the result is worked on a copy.
template <class Tiles>
void edge(Patch s, int rows, int columns) {
  float copy[kBlock][Tiles::kWidth] = {}, bias[Tiles::kWidth] = {}, scales[Tiles::kWidth] = {};
  const Rows out = {s.out, rows, columns, s.stride};
  memcpy(bias, s.bias, columns * sizeof(float));
  memcpy(scales, s.right_scales, columns * sizeof(float));
  s.out = copy[0], s.stride = Tiles::kWidth, s.bias = bias, s.right_scales = scales;
  for (int r = 0; s.beta != 0 && r < rows; ++r) memcpy(copy[r], row_of(out, r), columns * sizeof(float));
  Tiles::template fill<true>(s);
  for (int r = 0; r < rows; ++r) memcpy(row_of(out, r), copy[r], columns * sizeof(float));
}

// Tiles::fill<Add> does a patch that is Tiles::kWidth wide: one panel of the right side, or two.
template <class Tiles>
void multiply(const RoundedProduct& given) {
  using Left = typename Tiles::Left;
  constexpr int kWidth = Tiles::kWidth;
  static const float kNoBias[kWidth] = {};
  const RoundedProduct p = given;
  make_panels<Left>(p.left);
  make_panels<typename Tiles::Right>(p.right);
  const int length = p.left.by_column ? p.left.stored.count : p.left.stored.width, depth = depth_for<Left>(length);
  const int reach = (1 + (1 << 16) / depth / kWidth) * kWidth;  // columns whose panels stay in the second-level cache
  int32_t starts[kMaxBytes / kStretch * kBlock];
  Patch s = {};
  s.starts = starts;
  s.runs = (length + Left::kRun - 1) / Left::kRun, s.depth = depth;
  s.stride = p.out.stride, s.beta = p.beta, s.floor = p.relu ? 0 : -INFINITY;
  for (int first = 0; first < p.out.width; first += reach)
    for (int row = 0; row < p.out.count; row += kBlock) {
      s.left = p.left.rounded + size_t(row) * depth, s.left_scales = p.left.scales + row;
      Tiles::start(s);
      for (int column = first; column < first + reach && column < p.out.width; column += kWidth) {
        s.right = p.right.rounded + size_t(column) * depth, s.right_scales = p.right.scales + column;
        s.bias = p.bias ? p.bias + column : kNoBias, s.out = row_of(p.out, row) + column;
        const int rows = p.out.count - row, columns = p.out.width - column;
        if (rows < kBlock || columns < kWidth)
          edge<Tiles>(s, rows < kBlock ? rows : kBlock, columns < kWidth ? columns : kWidth);
        else
          p.beta != 0 ? Tiles::template fill<true>(s) : Tiles::template fill<false>(s);
      }
    }
}

}  // namespace
}  // namespace zhuyi
