// Norms and dropout, forward and backward. The rules of lanes.h hold in all of this folder's kernels.
#pragma once

#include "kernels.h"

namespace zhuyi {
namespace {
using namespace eight;
}  // namespace
}  // namespace zhuyi

#include "../kernels/lanes.h"

namespace zhuyi {
namespace {

inline float* row_of(const Rows& rows, int row) { return rows.data + row * rows.stride; }

inline void add_up_to(float* x, int i, int end, Floats v) { store_up_to(x, i, end, load_up_to(x, i, end, 0) + v); }

void normalize(Rows x, const float* gain, const float* bias, float epsilon, Rows out, float* moments) {
  for (int row = 0; row < x.count; ++row) {
    const float* in = row_of(x, row);
    Floats sum = splat(0), squares = splat(0);
    each<8>(x.width, [&](int i, int end) { sum = sum + load_up_to(in, i, end, 0); });
    const float mean = total(sum) / x.width;
    each<8>(x.width, [&](int i, int end) {
      const Floats centred = load_up_to(in, i, end, mean) - splat(mean);
      squares = fused(centred, centred, squares);
    });
    const float factor = 1 / sqrtf(total(squares) / x.width + epsilon);
    each<8>(x.width, [&](int i, int end) {
      const Floats unit = (load_up_to(in, i, end, 0) - splat(mean)) * splat(factor);
      store_up_to(row_of(out, row), i, end, fused(unit, load_up_to(gain, i, end, 0), load_up_to(bias, i, end, 0)));
    });
    moments[2 * row] = mean;
    moments[2 * row + 1] = factor;
  }
}

void normalize_back(Rows dy, Rows x, const float* moments, const float* gain, Rows dx, float* d_gain, float* d_bias) {
  for (int row = 0; row < x.count; ++row) {
    const float *in = row_of(x, row), *above = row_of(dy, row);
    const Floats mean = splat(moments[2 * row]), factor = splat(moments[2 * row + 1]);
    Floats sum = splat(0), along = splat(0);
    each<8>(x.width, [&](int i, int end) {
      const Floats unit = (load_up_to(in, i, end, 0) - mean) * factor, d = load_up_to(above, i, end, 0);
      const Floats d_unit = d * load_up_to(gain, i, end, 0);
      sum = sum + d_unit;
      along = fused(d_unit, unit, along);
      add_up_to(d_gain, i, end, d * unit);
      add_up_to(d_bias, i, end, d);
    });
    sum = splat(total(sum) / x.width);
    along = splat(total(along) / x.width);
    each<8>(x.width, [&](int i, int end) {
      const Floats unit = (load_up_to(in, i, end, 0) - mean) * factor;
      const Floats d_unit = load_up_to(above, i, end, 0) * load_up_to(gain, i, end, 0);
      add_up_to(row_of(dx, row), i, end, (d_unit - fused(unit, along, sum)) * factor);
    });
  }
}

// A hash of the place stands in for a random generator, so the backward pass needs no stored mask.
inline uint32_t scramble(uint32_t place, uint32_t key) {
  uint32_t bits = place * 0x9E3779B1u + key;
  bits = (bits ^ bits >> 16) * 0x85EBCA6Bu ^ key;
  return (bits ^ bits >> 13) * 0xC2B2AE35u;
}

void drop(const float* __restrict x, const float* __restrict residual, size_t n, float rate, uint32_t key,
          float* __restrict out) {
  const int32_t threshold = int32_t(rate * (1 << 24));
  const float factor = 1 / (1 - rate);
  for (int i = 0; i < int(n); ++i) {
    const uint32_t kept = uint32_t(threshold - 1 - int32_t(scramble(i, key) >> 8)) >> 31;
    out[i] = x[i] * (factor * float(int32_t(kept)));
  }
  if (residual)
    for (size_t i = 0; i < n; ++i) out[i] += residual[i];
}

void relu_back(float* __restrict dy, const float* __restrict y, size_t n) {
  for (size_t i = 0; i < n; ++i) {
    const float d = dy[i];
    dy[i] = y[i] > 0 ? d : 0;
  }
}

void add_rows(Rows x, float* sums) {
  for (int row = 0; row < x.count; ++row)
    each<8>(x.width, [&](int i, int end) { add_up_to(sums, i, end, load_up_to(row_of(x, row), i, end, 0)); });
}

}  // namespace
}  // namespace zhuyi
