// The engine's attention, written once for all instruction sets. The rules of lanes.h hold here too.
//
// Each stage is done for all heads before the next. Memory is then read in order, and the CPU works on one head while
// it waits for another's result.
#pragma once

#include "kernels.h"
#include "lanes.h"

namespace zhuyi {
namespace {

// The `count` values that are left when a head's width is no multiple of eight.
inline Floats widen_tail(const uint16_t* x, int count) {
  uint16_t tail[8] = {};
  memcpy(tail, x, count * sizeof *x);
  return widen(tail);
}

// Q K^T for one head and eight positions.
inline Floats score_eight(const float* query, const uint16_t* const* entries, size_t offset, int d_k) {
  Floats dots[8];
#pragma GCC unroll 8
  for (int j = 0; j < 8; ++j) dots[j] = splat(0);
  for (int d = 0; d + 8 <= d_k; d += 8) {
    const Floats q = load(query + d);
#pragma GCC unroll 8
    for (int j = 0; j < 8; ++j) dots[j] = fused(q, widen(entries[j] + offset + d), dots[j]);
  }
  return totals(dots);
}

[[gnu::noinline]] Floats score_tails(const float* query, const uint16_t* const* entries, size_t offset, int d_k) {
  const int d = d_k / 8 * 8;
  Floats dots[8];
  for (int j = 0; j < 8; ++j) dots[j] = load_up_to(query, d, d_k, 0) * widen_tail(entries[j] + offset + d, d_k - d);
  return totals(dots);
}

inline void score(const Attention& a) {
  static const float kPastTheEnd[16] = {0,       0,       0,       0,       0,       0,       0,       0,
                                        kLowest, kLowest, kLowest, kLowest, kLowest, kLowest, kLowest, kLowest};
  const Floats scale = splat(1 / sqrtf(float(a.d_k)));
  for (int j = 0; j < a.count; j += 8) {
    const int left = a.count - j < 8 ? a.count - j : 8;
    const Floats mask = load(kPastTheEnd + 8 - left);
    const uint16_t* entries[8];  // the last position stands in past the end
#pragma GCC unroll 8
    for (int i = 0; i < 8; ++i) entries[i] = a.entries[j + (i < left ? i : left - 1)];
    for (int head = 0; head < a.heads; ++head) {
      const float* query = a.query + head * a.d_k;
      const size_t keys = a.offset + head * a.d_k;
      Floats scores = score_eight(query, entries, keys, a.d_k);
      if (a.d_k % 8) scores = scores + score_tails(query, entries, keys, a.d_k);
      scores = scores * scale;
      if (a.bias) scores = scores + load_up_to(a.bias + head * a.bias_stride, j, a.count, 0);
      store(a.scores + head * padded(a.count) + j, scores + mask);
    }
  }
}

inline void softmax(float* scores, int count) {
  Floats top = splat(kLowest), sum = splat(0);
  for (int j = 0; j < count; j += 8) top = max(top, load(scores + j));
  top = splat(largest(top));
  for (int j = 0; j < count; j += 8) {
    const Floats weights = exponential(load(scores + j) - top);
    sum = sum + weights;
    store(scores + j, weights);
  }
  const Floats factor = splat(1 / total(sum));
  for (int j = 0; j < count; j += 8) store(scores + j, load(scores + j) * factor);
}

// The weighted sum of values: `Vectors` vectors from `column` on, in each of `Heads` heads from `head` on.
template <int Heads, int Vectors>
inline void mix(const Attention& a, int head, int column) {
  Floats sums[Heads][Vectors];
#pragma GCC unroll 8
  for (int i = 0; i < Heads * Vectors; ++i) sums[i / Vectors][i % Vectors] = splat(0);
  const size_t values = a.offset + a.heads * a.d_k + head * a.d_v + column;
  for (int j = 0; j < a.count; ++j)
#pragma GCC unroll 4
    for (int h = 0; h < Heads; ++h) {
      const Floats weight = splat(a.scores[(head + h) * padded(a.count) + j]);
      const uint16_t* value = a.entries[j] + values + h * a.d_v;
#pragma GCC unroll 4
      for (int v = 0; v < Vectors; ++v) sums[h][v] = fused(weight, widen(value + v * 8), sums[h][v]);
    }
#pragma GCC unroll 8
  for (int i = 0; i < Heads * Vectors; ++i)
    store(a.out + (head + i / Vectors) * a.d_v + column + i % Vectors * 8, sums[i / Vectors][i % Vectors]);
}

[[gnu::noinline]] void mix_tails(const Attention& a) {
  const int d = a.d_v / 8 * 8;
  for (int head = 0; head < a.heads; ++head) {
    const float* weights = a.scores + head * padded(a.count);
    const size_t values = a.offset + a.heads * a.d_k + head * a.d_v + d;
    Floats sum = splat(0);
    for (int j = 0; j < a.count; ++j) sum = fused(splat(weights[j]), widen_tail(a.entries[j] + values, a.d_v - d), sum);
    store_up_to(a.out + head * a.d_v, d, a.d_v, sum);
  }
}

[[gnu::flatten]] void attend(const Attention& given) {
  const Attention a = given;  // a copy, which stores cannot alias, stays in registers
  for (int j = 0; a.cold && j < a.count; ++j)
    for (int d = 0; d < a.heads * (a.d_k + a.d_v); d += 32) ZHUYI_PREFETCH(a.entries[j] + a.offset + d, 2);
  score(a);
  for (int head = 0; head < a.heads; ++head) softmax(a.scores + head * padded(a.count), a.count);
  in_tiles<2>(a.heads, [&](auto heads, int head) {
    in_tiles<4>(a.d_v / 8, [&](auto vectors, int first) {
      mix<decltype(heads)::value, decltype(vectors)::value>(a, head, first * 8);
    });
  });
  if (a.d_v % 8) mix_tails(given);
  for (int head = 0; a.weights && head < a.heads; ++head)
    for (int j = 0; j < a.count; ++j) a.weights[j] += a.scores[head * padded(a.count) + j] / a.heads;
}

}  // namespace
}  // namespace zhuyi
