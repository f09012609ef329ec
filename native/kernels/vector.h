// The engine's float kernels, written once for all instruction sets. The rules of lanes.h hold here too.
#pragma once

#include "kernels.h"
#include "lanes.h"

namespace zhuyi {
namespace {

// `extent` maps to `limit`. `poison` is zero unless some value was not finite.
inline RowScale round_row(const float* x, int n, float extent, float poison, float limit, int8_t* out) {
  if (!(extent + poison <= 3.4028235e38f)) {
    memset(out, 0, padded(n));
    return {NAN, 0};
  }
  if (extent < 1e-30f) extent = 1e-30f;
  const Floats factor = splat(limit / extent);
  Floats sum = splat(0);  // whole numbers below 2^24, so exact
  each<16>(n, [&](int i, int end) {
    const Floats low = nearest(load_up_to(x, i, end, 0) * factor);
    const Floats high = nearest(load_up_to(x, i + 8, end, 0) * factor);
    sum = sum + (low + high);
    store_bytes(out + i, low, high);
  });
  return {extent / limit, int32_t(total(sum))};
}

RowScale quantize(const float* x, int n, int8_t* out) {
  Floats extent = splat(0), poison = splat(0);
  each<2 * kGroup>(n, [&](int i, int end) {
    const Floats a = load_up_to(x, i, end, 0), b = load_up_to(x, i + 8, end, 0);
    const Floats c = load_up_to(x, i + 16, end, 0), d = load_up_to(x, i + 24, end, 0);
    const Floats sizes = lane_sums(magnitude(a) + magnitude(b), magnitude(c) + magnitude(d));
    extent = max(extent, sizes + magnitude(lane_sums(a + b, c + d)));
    poison = poison + sizes * splat(0);
  });
  return round_row(x, n, largest(extent) / 2, total(poison), kLaneLimit, out);
}

RowScale quantize_weights(const float* x, int n, int8_t* out) {
  Floats extent = splat(0), poison = splat(0);
  each<16>(n, [&](int i, int end) {
    const Floats a = load_up_to(x, i, end, 0), b = load_up_to(x, i + 8, end, 0);
    extent = max(extent, max(magnitude(a), magnitude(b)));
    poison = poison + (a * splat(0) + b * splat(0));
  });
  return round_row(x, n, largest(extent), total(poison), 127, out);
}

void normalize(const float* x, const Normalization& given, float* out) {
  const Normalization norm = given;
  const int n = norm.size;
  float mean = 0;
  if (norm.bias) {
    Floats sum = splat(0);
    each<8>(n, [&](int i, int end) { sum = sum + load_up_to(x, i, end, 0); });
    mean = total(sum) / n;
  }
  Floats squares = splat(0);
  each<8>(n, [&](int i, int end) {
    const Floats centred = load_up_to(x, i, end, mean) - splat(mean);
    squares = squares + centred * centred;
  });
  const float variance = total(squares) / n;
  const Floats factor = splat(1 / sqrtf(variance + norm.epsilon) + 0 * variance);  // NaN if that overflowed
  each<8>(n, [&](int i, int end) {
    const Floats unit = (load_up_to(x, i, end, 0) - splat(mean)) * factor;
    const Floats bias = norm.bias ? load_up_to(norm.bias, i, end, 0) : splat(0);
    store_up_to(out, i, end, fused(unit, load_up_to(norm.gain, i, end, 0), bias));
  });
}

void to_bfloat16(const float* __restrict x, int n, uint16_t* __restrict out) {
  for (int i = 0; i < n; ++i) {
    uint32_t bits;
    memcpy(&bits, x + i, sizeof bits);
    out[i] = uint16_t((bits + 0x8000) >> 16);
  }
}

inline Floats widen_up_to(const uint16_t* x, int i, int n) {
  uint16_t tail[8] = {};
  memcpy(tail, x + i, (n - i) * sizeof *x);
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

// The same for what is left when d_k is no multiple of eight.
[[gnu::noinline]] Floats score_tails(const float* query, const uint16_t* const* entries, size_t offset, int d_k) {
  const int d = d_k / 8 * 8;
  Floats dots[8];
  for (int j = 0; j < 8; ++j) dots[j] = load_up_to(query, d, d_k, 0) * widen_up_to(entries[j] + offset, d, d_k);
  return totals(dots);
}

inline void prefetch(const uint16_t* const* entries, size_t offset, int count) {
  for (int d = 0; d < count; d += 32)
#pragma GCC unroll 8
    for (int j = 0; j < 8; ++j) ZHUYI_PREFETCH(entries[j] + offset + d, 1);
}

// Vectors * 8 columns of the weighted sum of values.
template <int Vectors>
inline void mix_values(const Attention& a, size_t offset, Floats factor, float* out) {
  Floats sums[Vectors];
#pragma GCC unroll 8
  for (int v = 0; v < Vectors; ++v) sums[v] = splat(0);
  for (int j = 0; j < a.count; ++j) {
    const Floats weight = splat(a.scores[j]);
    const uint16_t* value = a.entries[j] + offset;
#pragma GCC unroll 8
    for (int v = 0; v < Vectors; ++v) sums[v] = fused(weight, widen(value + 8 * v), sums[v]);
  }
#pragma GCC unroll 8
  for (int v = 0; v < Vectors; ++v) store(out + 8 * v, sums[v] * factor);
}

[[gnu::flatten]] void attend(const Attention& given) {
  const Attention a = given;  // a copy, which stores cannot alias, stays in registers
  static const float kPastTheEnd[16] = {0,       0,       0,       0,       0,       0,       0,       0,
                                        kLowest, kLowest, kLowest, kLowest, kLowest, kLowest, kLowest, kLowest};
  const Floats scale = splat(1 / sqrtf(float(a.d_k)));
  const bool wide = a.heads * a.d_k >= 256;
  // The last position stands in past the end.
  const int whole = a.count / 8 * 8;
  const uint16_t* last_entries[8];
  for (int j = 0; j < 8; ++j) last_entries[j] = a.entries[whole + j < a.count ? whole + j : a.count - 1];
  // A narrow model's entries are few lines each, so all are asked for at once.
  for (int j = 0; !wide && j < a.count; ++j)
    for (int d = 0; d < a.heads * (a.d_k + a.d_v); d += 32) ZHUYI_PREFETCH(a.entries[j] + a.offset + d, 1);
  for (int head = 0; head < a.heads; ++head) {
    const float* query = a.query + head * a.d_k;
    const size_t keys = a.offset + head * a.d_k, values = a.offset + a.heads * a.d_k + head * a.d_v;
    Floats top = splat(kLowest), sum = splat(0);
    for (int j = 0; j < a.count; j += 8) {
      const uint16_t* const* entries = j < whole ? a.entries + j : last_entries;
      // A wide model's weights have pushed the entries out of the cache, and they lie too far apart for the CPU to
      // foresee.
      if (wide) prefetch(entries, values, a.d_v);
      if (wide && head + 1 < a.heads) prefetch(entries, keys + a.d_k, a.d_k);
      Floats scores = score_eight(query, entries, keys, a.d_k);
      if (a.d_k % 8) scores = scores + score_tails(query, entries, keys, a.d_k);
      scores = scores * scale;
      if (a.bias) scores = scores + load_up_to(a.bias + head * a.bias_stride, j, a.count, 0);
      if (j + 8 > a.count) scores = scores + load(kPastTheEnd + 8 - (a.count - j));
      top = max(top, scores);
      store(a.scores + j, scores);
    }
    top = splat(largest(top));
    for (int j = 0; j < a.count; j += 8) {
      const Floats weights = exponential(load(a.scores + j) - top);
      sum = sum + weights;
      store(a.scores + j, weights);
    }
    const Floats factor = splat(1 / total(sum));
    if (a.weights)
      for (int j = 0; j < a.count; j += 8) {
        const Floats share = load(a.scores + j) * factor / splat(float(a.heads));
        store_up_to(a.weights, j, a.count, load_up_to(a.weights, j, a.count, 0) + share);
      }
    float* out = a.out + head * a.d_v;
    in_tiles<8>(a.d_v / 8, [&](auto vectors, int first) {
      mix_values<decltype(vectors)::value>(a, values + 8 * first, factor, out + 8 * first);
    });
    if (const int d = a.d_v / 8 * 8; d < a.d_v) {
      Floats tail = splat(0);
      for (int j = 0; j < a.count; ++j)
        tail = fused(splat(a.scores[j]), widen_up_to(a.entries[j] + values, d, a.d_v), tail);
      store_up_to(out, d, a.d_v, tail * factor);
    }
  }
}

void swish(float* x, int n) {
  each<8>(n, [&](int i, int end) {
    const Floats v = load_up_to(x, i, end, 0);
    store_up_to(x, i, end, v / (splat(1) + exponential(splat(0) - max(splat(-87.0f), v))));
  });
}

// (1 + tanh(u)) / 2 is the sigmoid of 2u.
void gelu_tanh(float* x, int n) {
  each<8>(n, [&](int i, int end) {
    const Floats v = load_up_to(x, i, end, 0);
    const Floats twice_u = v * fused(v * v, splat(0.0713548163f), splat(1.59576912f));
    store_up_to(x, i, end, v / (splat(1) + exponential(splat(0) - max(splat(-87.0f), twice_u))));
  });
}

ExpSum exp_sum(const float* x, int n) {
  Floats top = splat(kLowest), sum = splat(0);
  each<8>(n, [&](int i, int end) { top = max(top, load_up_to(x, i, end, kLowest)); });
  const float most = largest(top);
  each<8>(n, [&](int i, int end) { sum = sum + exponential(load_up_to(x, i, end, kLowest) - splat(most)); });
  return {most, total(sum)};
}

int find_above(const float* x, int first, int n, float threshold) {
  while (first + 8 <= n && !bits_above(load(x + first), splat(threshold))) first += 8;
  while (first < n && !(x[first] > threshold)) ++first;
  return first;
}

struct Places {
  int32_t at[8] = {}, count = 0;
};

// For each byte, the places of its ones.
struct AllPlaces {
  constexpr AllPlaces() : of() {
    for (int byte = 0; byte < 256; ++byte)
      for (int bit = 0; bit < 8; ++bit)
        if (byte >> bit & 1) of[byte].at[of[byte].count++] = bit;
  }
  Places of[256];
};
constexpr AllPlaces kPlaces;

// Without a branch on the values, since which are above cannot be foreseen.
int list_above(const float* x, int n, float threshold, int32_t* out) {
  int listed = 0;
  each<8>(n, [&](int i, int end) {
    const Places& places = kPlaces.of[bits_above(load_up_to(x, i, end, kLowest), splat(threshold))];
    int32_t found[8];
    for (int j = 0; j < 8; ++j) found[j] = i + places.at[j];
    memcpy(out + listed, found, sizeof found);
    listed += places.count;
  });
  return listed;
}

void column_maxima(const float* x, int rows, float* out) {
  Floats low = load(x), high = load(x + 8);
#pragma GCC unroll 4
  for (int row = 1; row < rows; ++row)
    low = max(low, load(x + row * kPanel)), high = max(high, load(x + row * kPanel + 8));
  store(out, low);
  store(out + 8, high);
}

// A constant, so that none of this file's instructions runs when the library is loaded.
constexpr Kernels vector_kernels(const char* name, void (*multiply)(const Product&)) {
  return {name,  quantize,  quantize_weights, multiply,   normalize,  to_bfloat16,  attend,
          swish, gelu_tanh, exp_sum,          find_above, list_above, column_maxima};
}

}  // namespace
}  // namespace zhuyi
