// The engine's attention, written once for all instruction sets. The rules of lanes.h hold here too.
//
// Each stage is done for all heads before the next. Memory is then read in order, and the CPU works on one head while
// it waits for another's result.
#pragma once

#include "kernels.h"
#include "lanes.h"

namespace zhuyi {
namespace {

// Turns scores into weights, in place. `bias` may be null. There is room for padded(count).
inline void softmax(float* scores, int count, const float* bias) {
  Floats top = splat(kLowest), sum = splat(0);
  each<kLanes>(count, [&](int j, int end) {
    const Floats score = load_up_to(scores, j, end, kLowest) + (bias ? load_up_to(bias, j, end, 0) : splat(0));
    top = max(top, score);
    store(scores + j, score);
  });
  top = splat(largest(top));
  for (int j = 0; j < count; j += kLanes) {
    const Floats weights = exponential(load(scores + j) - top);
    sum = sum + weights;
    store(scores + j, weights);
  }
  const Floats factor = splat(1 / total(sum));
  for (int j = 0; j < count; j += kLanes) store(scores + j, load(scores + j) * factor);
}

// Attention to the past, whose entries are bfloat16 and lie apart.

inline Floats widen_up_to(const uint16_t* x, int i, int n) {
  if (i + kLanes <= n) return widen(x + i);
  uint16_t tail[kLanes] = {};
  memcpy(tail, x + i, (n - i) * sizeof *x);
  return widen(tail);
}

// Q K^T for one head and eight positions.
inline eight::Floats score_eight(const float* query, const uint16_t* const* entries, size_t offset, int d_k) {
  constexpr int kAtOnce = kSumsInRegisters < 8 ? kSumsInRegisters : 8;
  eight::Floats halves[8];
#pragma GCC unroll 2
  for (int first = 0; first < 8; first += kAtOnce) {
    Floats dots[kAtOnce];
#pragma GCC unroll 8
    for (int j = 0; j < kAtOnce; ++j) dots[j] = splat(0);
    each<kLanes>(d_k, [&](int d, int end) {
      const Floats q = load_up_to(query, d, end, 0);
#pragma GCC unroll 8
      for (int j = 0; j < kAtOnce; ++j) dots[j] = fused(q, widen_up_to(entries[first + j] + offset, d, end), dots[j]);
    });
#pragma GCC unroll 8
    for (int j = 0; j < kAtOnce; ++j) halves[first + j] = folded(dots[j]);
  }
  return totals(halves);
}

inline void score_past(const PastAttention& a) {
  const eight::Floats scale = eight::splat(1 / sqrtf(float(a.heads.d_k)));
  for (int j = 0; j < a.count; j += 8) {
    const uint16_t* entries[8];  // the last position stands in past the end
#pragma GCC unroll 8
    for (int i = 0; i < 8; ++i) entries[i] = a.entries[j + i < a.count ? j + i : a.count - 1];
    for (int head = 0, at = 0; head < a.heads.count; ++head, at += a.heads.d_k)
      store(a.scratch + head * padded(a.count) + j,
            score_eight(a.query + at, entries, a.offset + at, a.heads.d_k) * scale);
  }
}

// The weighted sum of values: `Vectors` vectors from `column` on, in each of `Many` heads from `head` on.
template <int Many, int Vectors>
inline void mix_past(const PastAttention& a, int head, int column, int end) {
  const int d_v = a.heads.d_v;
  Floats sums[Many][Vectors];
#pragma GCC unroll 8
  for (int i = 0; i < Many * Vectors; ++i) sums[i / Vectors][i % Vectors] = splat(0);
  const size_t values = a.offset + a.heads.count * a.heads.d_k + head * d_v + column;
  for (int j = 0; j < a.count; ++j)
#pragma GCC unroll 4
    for (int h = 0; h < Many; ++h) {
      const Floats weight = splat(a.scratch[(head + h) * padded(a.count) + j]);
#pragma GCC unroll 4
      for (int v = 0; v < Vectors; ++v)
        sums[h][v] = fused(weight, widen_up_to(a.entries[j] + values + h * d_v, v * kLanes, end), sums[h][v]);
    }
#pragma GCC unroll 8
  for (int i = 0; i < Many * Vectors; ++i)
    store_up_to(a.out + (head + i / Vectors) * d_v + column, i % Vectors * kLanes, end, sums[i / Vectors][i % Vectors]);
}

[[gnu::flatten]] void attend_to_past(const PastAttention& given) {
  const PastAttention a = given;  // a copy, which stores cannot alias, stays in registers
  const int whole = a.heads.d_v / kLanes, rest = a.heads.d_v % kLanes;
  score_past(a);
  for (int head = 0; head < a.heads.count; ++head)
    softmax(a.scratch + head * padded(a.count), a.count, a.bias.at ? a.bias.at + head * a.bias.stride : nullptr);
  in_tiles<2>(a.heads.count, [&](auto many, int head) {
    constexpr int kMany = decltype(many)::value;
    in_tiles<(kSumsInRegisters < 8 ? 2 : 4)>(whole, [&](auto vectors, int first) {
      mix_past<kMany, decltype(vectors)::value>(a, head, first * kLanes, vectors.value * kLanes);
    });
    if (rest) mix_past<kMany, 1>(a, head, whole * kLanes, rest);
  });
}

// Attention to a source, which is packed.

struct Range {
  Floats middle, scale;  // the scale is NaN if a value was not finite
};

// Rounds up to 16 features of all rows, and calls put(row, bytes) for each row.
template <class Put>
inline Range round_features(const float* x, size_t stride, int rows, int features, const Put& put) {
  Floats high = splat(kLowest), minus_low = high, poison = splat(0);
  for (int row = 0; row < rows; ++row) {
    const Floats v = load_up_to(x + row * stride, 0, features, 0);
    high = max(high, v), minus_low = max(minus_low, splat(0) - v), poison = fused(v, splat(0), poison);
  }
  const Floats middle = (high - minus_low) * splat(0.5f);
  const Floats extent = max(splat(1e-30f), max(high - middle, middle + minus_low)), factor = splat(127) / extent;
  for (int row = 0; row < rows; ++row) {
    int8_t bytes[kLanes];
    store_bytes(bytes, nearest((load_up_to(x + row * stride, 0, features, 0) - middle) * factor));
    put(row, bytes);
  }
  return {middle, extent / splat(127) + poison};
}

[[gnu::flatten]] void pack_source(const float* rows, size_t stride, const PackedSource& given) {
  const PackedSource s = given;
  const int d_v = s.heads.d_v, keys = s.heads.count * s.heads.d_k;
  const Floats root = splat(sqrtf(float(s.heads.d_k)));
  each<kLanes>(keys, [&](int i, int end) {
    const Range range = round_features(rows + i, stride, s.count, end - i, [&](int row, const int8_t* bytes) {
#pragma GCC unroll 16
      for (int d = 0; d < end - i; ++d) s.keys[size_t(i + d) * s.count + row] = bytes[d];
    });
    store_up_to(s.key_scales, i, end, range.scale / root);
  });
  for (int head = 0, at = 0; head < s.heads.count; ++head, at += d_v)
    each<kLanes>(d_v, [&](int i, int end) {
      int8_t* const values = s.values + size_t(at) * s.count + i;
      const Range range =
          round_features(rows + keys + at + i, stride, s.count, end - i,
                         [&](int row, const int8_t* bytes) { memcpy(values + row * d_v, bytes, end - i); });
      store_up_to(s.value_scales + at, i, end, range.scale);
      store_up_to(s.value_middles + at, i, end, range.middle);
    });
}

// Multiplies floats [Rows, depth] by bytes [depth, width], and calls put(row, column, vector) for all of the result.
template <int Rows, class Put>
inline void times_bytes(const float* x, size_t stride, const int8_t* bytes, int depth, int width, const Put& put) {
  constexpr int kFit = kSumsInRegisters / Rows, kBytesAhead = 2048;
  in_tiles<(kFit < 4 ? kFit : 4)>(padded(width) / kLanes, [&](auto vectors, int first) {
    constexpr int kVectors = decltype(vectors)::value;
    Floats sums[Rows][kVectors];
#pragma GCC unroll 16
    for (int i = 0; i < Rows * kVectors; ++i) sums[i / kVectors][i % kVectors] = splat(0);
    const int8_t* line = bytes + first * kLanes;
    for (int k = 0; k < depth; ++k, line += width) {
      ZHUYI_PREFETCH(reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(line) + kBytesAhead), 1);
#pragma GCC unroll 4
      for (int v = 0; v < kVectors; ++v) {
        const Floats values = widen(line + v * kLanes);
#pragma GCC unroll 4
        for (int r = 0; r < Rows; ++r) sums[r][v] = fused(splat(x[r * stride + k]), values, sums[r][v]);
      }
    }
#pragma GCC unroll 16
    for (int i = 0; i < Rows * kVectors; ++i)
      put(i / kVectors, (first + i % kVectors) * kLanes, sums[i / kVectors][i % kVectors]);
  });
}

template <int Rows>
[[gnu::flatten]] void attend_from(const SourceAttention& given, int row) {
  const SourceAttention a = given;
  const PackedSource& s = a.source;
  const int heads = s.heads.count, d_k = s.heads.d_k, d_v = s.heads.d_v, count = s.count;
  const size_t width = padded(heads * d_k), line = padded(count), stride = heads * line;
  float *const queries = a.scratch, *const scores = queries + Rows * width;  // [Rows, width] and [Rows, heads, line]
  for (int r = 0; r < Rows; ++r)
    each<kLanes>(heads * d_k, [&](int i, int end) {
      const Floats query = load_up_to(a.queries + (row + r) * a.query_stride, i, end, 0);
      store(queries + r * width + i, query * load_up_to(s.key_scales, i, end, 0));
    });
  for (int head = 0; head < heads; ++head)
    times_bytes<Rows>(queries + head * d_k, width, s.keys + size_t(head) * d_k * count, d_k, count,
                      [&](int r, int j, Floats score) { store(scores + r * stride + head * line + j, score); });
  for (int r = 0; r < Rows; ++r)
    for (int head = 0; head < heads; ++head) {
      float* const weights = scores + r * stride + head * line;
      softmax(weights, count, a.bias.at ? a.bias.at + head * a.bias.stride - (row + r) : nullptr);
      for (int j = 0; a.weights && j < count; ++j) a.weights[size_t(row + r) * count + j] += weights[j] / heads;
    }
  for (int head = 0, at = 0; head < heads; ++head, at += d_v)
    times_bytes<Rows>(scores + head * line, stride, s.values + size_t(at) * count, count, d_v,
                      [&](int r, int i, Floats sum) {
                        const Floats scale = load_up_to(s.value_scales + at, i, d_v, 0),
                                     middle = load_up_to(s.value_middles + at, i, d_v, 0);
                        store_up_to(a.out + (row + r) * a.out_stride + at, i, d_v, fused(sum, scale, middle));
                      });
}

void attend_to_source(const SourceAttention& a) {
  in_tiles<kQueriesAtOnce>(a.rows, [&](auto rows, int row) { attend_from<decltype(rows)::value>(a, row); });
}

}  // namespace
}  // namespace zhuyi
