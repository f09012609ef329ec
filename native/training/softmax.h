// The two kernels with a softmax in them: attention and the loss.
#pragma once

#include "rows.h"

namespace zhuyi {
namespace {

inline int eights(int n) { return (n + 7) / 8 * 8; }

// Smaller values would make denormal numbers later on, which some CPUs are very slow at.
inline Floats bounded_exponential(Floats x) { return exponential(max(splat(-40.0f), x)); }

inline Rows head_of(const Rows& rows, int first, int count, int head, int heads) {
  const int width = rows.width / heads;
  return {row_of(rows, first) + head * width, count, width, rows.stride};
}

// x times the eight rows from `first`. The last row stands in past the end.
inline Floats dot_eight(const float* x, const Rows& rows, int first) {
  Floats dots[8];
  const float* others[8];
#pragma GCC unroll 8
  for (int j = 0; j < 8; ++j) {
    others[j] = row_of(rows, first + j < rows.count ? first + j : rows.count - 1);
    dots[j] = load(x) * load(others[j]);
  }
  for (int d = 8; d < rows.width; d += 8)
#pragma GCC unroll 8
    for (int j = 0; j < 8; ++j) dots[j] = fused(load(x + d), load(others[j] + d), dots[j]);
  return totals(dots);
}

// Vectors * 8 columns of two weighted sums of rows. Two, so that enough additions are independent.
template <int Vectors>
inline void mix_two(const float* a, const float* b, size_t step, const Rows& rows, int d, float* out_a, float* out_b) {
  Floats sums[2][Vectors];
#pragma GCC unroll 6
  for (int v = 0; v < Vectors; ++v) sums[0][v] = sums[1][v] = splat(0);
  for (int j = 0; j < rows.count; ++j)
#pragma GCC unroll 6
    for (int v = 0; v < Vectors; ++v) {
      const Floats x = load(row_of(rows, j) + d + 8 * v);
      sums[0][v] = fused(splat(a[j * step]), x, sums[0][v]);
      sums[1][v] = fused(splat(b[j * step]), x, sums[1][v]);
    }
#pragma GCC unroll 6
  for (int v = 0; v < Vectors; ++v) {
    store(out_a + d + 8 * v, sums[0][v]);
    store(out_b + d + 8 * v, sums[1][v]);
  }
}

// out[i] = the sum over j of weights[i * across + j * along] * rows[j]
[[gnu::flatten]] inline void mix(const float* weights, size_t across, size_t along, const Rows rows, const Rows out) {
  for (int i = 0; i < out.count; i += 2) {
    const int next = i + 1 < out.count ? i + 1 : i;
    const float *a = weights + i * across, *b = weights + next * across;
    in_tiles<6>(rows.width / 8, [&](auto vectors, int first) {
      mix_two<decltype(vectors)::value>(a, b, along, rows, 8 * first, row_of(out, i), row_of(out, next));
    });
  }
}

// Calls body(of_queries, of_keys, weights), where the first two cut this head and sentence out of any rows.
template <class Body>
inline void each_head(const PackedAttention& a, const Body& body) {
  float* weights = a.weights;
  for (int s = 0, query = 0, key = 0; s < a.sentences; query += a.query_lengths[s], key += a.key_lengths[s], ++s)
    for (int head = 0; head < a.heads; ++head) {
      body([&](const Rows& rows) { return head_of(rows, query, a.query_lengths[s], head, a.heads); },
           [&](const Rows& rows) { return head_of(rows, key, a.key_lengths[s], head, a.heads); }, weights);
      weights += size_t(a.query_lengths[s]) * eights(a.key_lengths[s]);
    }
}

// Ones for the first `count` of eight, then zeros.
inline Floats first_of_eight(int count) {
  static const float kEdge[16] = {1, 1, 1, 1, 1, 1, 1, 1};
  return load(kEdge + (count < 8 ? 8 - count : 0));
}

void attend(const PackedAttention& a, Rows out) {
  each_head(a, [&](auto of_queries, auto of_keys, float* weights) {
    const Rows query = of_queries(a.query), key = of_keys(a.key);
    const int width = eights(key.count);
    const Floats scale = splat(1 / sqrtf(float(key.width)));
    for (int i = 0; i < query.count; ++i) {
      // The stand-ins for hidden keys repeat a visible one, so they do not change the maximum.
      const Rows seen = {key.data, a.causal ? i + 1 : key.count, key.width, key.stride};
      for (int j = 0; j < seen.count; j += 8)
        store(weights + i * width + j, dot_eight(row_of(query, i), seen, j) * scale);
    }
    for (int i = 0; i < query.count; ++i) {
      float* row = weights + i * width;
      const int seen = a.causal ? i + 1 : key.count;
      Floats top = splat(kLowest), sum = splat(0);
      for (int j = 0; j < seen; j += 8) top = max(top, load(row + j));
      top = splat(largest(top));
      for (int j = 0; j < seen; j += 8) {
        const Floats weight = bounded_exponential(load(row + j) - top) * first_of_eight(seen - j);
        sum = sum + weight;
        store(row + j, weight);
      }
      const Floats factor = splat(1 / total(sum));
      for (int j = 0; j < width; j += 8) store(row + j, j < seen ? load(row + j) * factor : splat(0));
    }
    mix(weights, width, 1, of_keys(a.value), of_queries(out));
  });
}

void attend_back(const PackedAttention& a, Rows d_out, Rows d_query, Rows d_key, Rows d_value) {
  each_head(a, [&](auto of_queries, auto of_keys, float* weights) {
    const Rows above = of_queries(d_out), key = of_keys(a.key), value = of_keys(a.value);
    const int width = eights(key.count);
    const Floats scale = splat(1 / sqrtf(float(key.width)));
    mix(weights, 1, width, above, of_keys(d_value));
    for (int i = 0; i < above.count; ++i) {
      float* row = weights + i * width;
      const int seen = a.causal ? i + 1 : key.count;
      Floats kept[kMaxKeys / 8], sum = splat(0);
      for (int j = 0; j < seen; j += 8) {
        kept[j / 8] = dot_eight(row_of(above, i), value, j);
        sum = fused(kept[j / 8], load(row + j), sum);
      }
      sum = splat(total(sum));
      for (int j = 0; j < seen; j += 8) store(row + j, load(row + j) * (kept[j / 8] - sum) * scale);
    }
    mix(weights, width, 1, key, of_queries(d_query));
    mix(weights, 1, width, of_queries(a.query), of_keys(d_key));
  });
}

double cross_entropy(const Loss& given) {
  const Loss l = given;
  const int n = l.logits.width;
  double loss = 0;
  for (int row = 0; row < l.logits.count; ++row) {
    float* x = row_of(l.logits, row);
    Floats top = splat(kLowest), all = splat(0), sum = splat(0);
    each<16>(n, [&](int i, int end) {
      top = max(top, max(load_up_to(x, i, end, kLowest), load_up_to(x, i + 8, end, kLowest)));
      all = all + (load_up_to(x, i, end, 0) + load_up_to(x, i + 8, end, 0));
    });
    const float most = largest(top), wanted = (1 - l.smoothing) * x[l.labels[row]] + l.smoothing * total(all) / n;
    each<8>(n, [&](int i, int end) {
      const Floats power = bounded_exponential(load_up_to(x, i, end, kLowest) - splat(most));
      sum = sum + power;
      store_up_to(x, i, end, power);
    });
    loss += most + logf(total(sum)) - wanted;
    const Floats factor = splat(l.scale / total(sum)), even = splat(-l.scale * l.smoothing / n);
    each<8>(n, [&](int i, int end) { store_up_to(x, i, end, fused(load_up_to(x, i, end, 0), factor, even)); });
    x[l.labels[row]] -= (1 - l.smoothing) * l.scale;
  }
  return loss;
}

constexpr TrainingKernels training_table(const char* name, Multiply multiply, Multiply multiply_bytes) {
  return {name,      multiply, multiply_bytes, normalize,   normalize_back, drop,
          relu_back, add_rows, attend,         attend_back, cross_entropy};
}

}  // namespace
}  // namespace zhuyi
