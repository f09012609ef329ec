// The training kernels against their formulas in double precision. A backward kernel's twin is the slope of the
// forward formula, found numerically.
#include <algorithm>
#include <functional>
#include <numeric>

#include "twins.h"

namespace {

using Exact = std::vector<double>;
using Formula = std::function<Exact(const Exact&)>;

Exact exact(const Values& x) { return {x.begin(), x.end()}; }
Rows rows(Values& x, int width) { return {x.data(), int(x.size()) / width, width, size_t(width)}; }

// The gradient at x of the formula's outputs, summed with the weights `above`.
Exact slope(const Formula& formula, const Values& x, const Values& above) {
  constexpr double kStep = 1e-6;
  Exact point = exact(x), gradient(x.size());
  for (size_t i = 0; i < x.size(); ++i) {
    for (double sign : {1.0, -1.0}) {
      point[i] = x[i] + sign * kStep;
      const Exact y = formula(point);
      gradient[i] += sign * std::inner_product(y.begin(), y.end(), above.begin(), 0.0) / (2 * kStep);
    }
    point[i] = x[i];
  }
  return gradient;
}

Exact plus(Exact x, double constant) {
  for (double& value : x) value += constant;
  return x;
}

Exact softmax(Exact x) {
  double sum = 0;
  for (double& value : x) sum += value = std::exp(value);
  for (double& value : x) value /= sum;
  return x;
}

Exact layer_norm(const Exact& x, const Exact& gain, const Exact& bias, double epsilon) {
  const size_t n = gain.size();
  Exact y(x.size());
  for (size_t first = 0; first < x.size(); first += n) {
    double mean = 0, variance = 0;
    for (size_t i = 0; i < n; ++i) mean += x[first + i] / n;
    for (size_t i = 0; i < n; ++i) variance += (x[first + i] - mean) * (x[first + i] - mean) / n;
    for (size_t i = 0; i < n; ++i)
      y[first + i] = (x[first + i] - mean) / std::sqrt(variance + epsilon) * gain[i] + bias[i];
  }
  return y;
}

void check_norm(const TrainingKernels& kernels, int n) {
  constexpr float kEpsilon = 0.01f;
  Values x = normal(2 * n, 3), gain = normal(n), bias = normal(n), above = normal(2 * n), y(2 * n), moments(4);
  kernels.normalize(rows(x, n), gain.data(), bias.data(), kEpsilon, rows(y, n), moments.data());
  expect_near("normalize", n, 1e-5, y, layer_norm(exact(x), exact(gain), exact(bias), kEpsilon));

  Values dx(2 * n, 1), d_gain(n, 1), d_bias(n, 1);  // the kernel adds to them
  kernels.normalize_back(rows(above, n), rows(x, n), moments.data(), gain.data(), rows(dx, n), d_gain.data(),
                         d_bias.data());
  const Formula of_x = [&](const Exact& v) { return layer_norm(v, exact(gain), exact(bias), kEpsilon); };
  const Formula of_gain = [&](const Exact& v) { return layer_norm(exact(x), v, exact(bias), kEpsilon); };
  const Formula of_bias = [&](const Exact& v) { return layer_norm(exact(x), exact(gain), v, kEpsilon); };
  expect_near("normalize_back, x", n, 1e-4, dx, plus(slope(of_x, x, above), 1));
  expect_near("normalize_back, gain", n, 1e-4, d_gain, plus(slope(of_gain, gain, above), 1));
  expect_near("normalize_back, bias", n, 1e-4, d_bias, plus(slope(of_bias, bias, above), 1));
}

void check_rows(const TrainingKernels& kernels, int n) {
  Values x = normal(2 * n), sums(n, 1), y = normal(2 * n), passed = x;
  Exact twin_sums(n, 1), twin_passed(2 * n);
  for (int i = 0; i < 2 * n; ++i) twin_sums[i % n] += x[i], twin_passed[i] = y[i] > 0 ? x[i] : 0;
  kernels.add_rows(rows(x, n), sums.data());
  expect_near("add_rows", n, 1e-6, sums, twin_sums);
  kernels.relu_back(passed.data(), y.data(), y.size());
  expect_near("relu_back", n, 0, passed, twin_passed);
}

void check_drop(const TrainingKernels& kernels) {
  constexpr int n = 20'011;
  const Values ones(n, 1), x = normal(n), residual = normal(n);
  Values mask(n), other(n), out(n), twin(n);
  kernels.drop(ones.data(), nullptr, n, 0.25f, 7, mask.data());
  kernels.drop(ones.data(), nullptr, n, 0.25f, 8, other.data());
  const float dropped = float(std::count(mask.begin(), mask.end(), 0.0f)) / n;
  const float mean = std::accumulate(mask.begin(), mask.end(), 0.0f) / n;
  const float together = std::inner_product(mask.begin(), mask.end(), other.begin(), 0.0f) / n;
  expect_near("drop, statistics", n, 0.01, {dropped, mean, together}, {0.25f, 1, 1});
  kernels.drop(x.data(), residual.data(), n, 0.25f, 7, out.data());
  for (int i = 0; i < n; ++i) twin[i] = x[i] * mask[i] + residual[i];
  expect_near("drop, the same mask again", n, 1e-6, out, twin);
}

struct Sentences {
  std::vector<int32_t> queries, keys;
  int heads, d_k, d_v;
  bool causal;
};

// Equation 1.
Exact attention(const Sentences& s, const Exact& q, const Exact& k, const Exact& v) {
  Exact out(q.size() / s.d_k * s.d_v);
  int first_query = 0, first_key = 0;
  for (size_t n = 0; n < s.queries.size(); first_query += s.queries[n], first_key += s.keys[n], ++n)
    for (int i = 0; i < s.queries[n]; ++i)
      for (int head = 0; head < s.heads; ++head) {
        const int query = (first_query + i) * s.heads + head, seen = s.causal ? i + 1 : s.keys[n];
        const auto key = [&](int j) { return (first_key + j) * s.heads + head; };
        Exact scores(seen);
        for (int j = 0; j < seen; ++j)
          for (int d = 0; d < s.d_k; ++d) scores[j] += q[query * s.d_k + d] * k[key(j) * s.d_k + d];
        for (double& score : scores) score /= std::sqrt(s.d_k);
        const Exact weights = softmax(scores);
        for (int j = 0; j < seen; ++j)
          for (int d = 0; d < s.d_v; ++d) out[query * s.d_v + d] += weights[j] * v[key(j) * s.d_v + d];
      }
  return out;
}

void check_attention(const TrainingKernels& kernels, const Sentences& s) {
  const int queries = std::accumulate(s.queries.begin(), s.queries.end(), 0);
  const int keys = std::accumulate(s.keys.begin(), s.keys.end(), 0), d_k = s.heads * s.d_k, d_v = s.heads * s.d_v;
  Values q = normal(queries * d_k), k = normal(keys * d_k), v = normal(keys * d_v), above = normal(queries * d_v);
  Values out(above.size()), dq(q.size()), dk(k.size()), dv(v.size()), weights(s.heads * queries * (keys + 8));
  const PackedAttention packed = {rows(q, d_k),          rows(k, d_k), rows(v, d_v), s.queries.data(), s.keys.data(),
                                  int(s.queries.size()), s.heads,      s.causal,     weights.data()};
  kernels.attend(packed, rows(out, d_v));
  expect_near("attend", keys, 3e-5, out, attention(s, exact(q), exact(k), exact(v)));

  kernels.attend_back(packed, rows(above, d_v), rows(dq, d_k), rows(dk, d_k), rows(dv, d_v));
  const Formula of_q = [&](const Exact& x) { return attention(s, x, exact(k), exact(v)); };
  const Formula of_k = [&](const Exact& x) { return attention(s, exact(q), x, exact(v)); };
  const Formula of_v = [&](const Exact& x) { return attention(s, exact(q), exact(k), x); };
  expect_near("attend_back, query", keys, 1e-4, dq, slope(of_q, q, above));
  expect_near("attend_back, key", keys, 1e-4, dk, slope(of_k, k, above));
  expect_near("attend_back, value", keys, 1e-4, dv, slope(of_v, v, above));
}

void check_cross_entropy(const TrainingKernels& kernels, int n) {
  constexpr float kSmoothing = 0.1f, kScale = 0.5f;
  const int32_t labels[] = {n / 3, n - 1};
  const Formula loss = [&](const Exact& x) {
    double sum = 0;
    for (int row = 0; row < 2; ++row) {
      const Exact chances = softmax({x.begin() + row * n, x.begin() + (row + 1) * n});
      for (double chance : chances) sum -= double(kSmoothing) / n * std::log(chance);
      sum -= (1 - kSmoothing) * std::log(chances[labels[row]]);
    }
    return Exact{sum};
  };
  const Values logits = normal(2 * n, 5);
  Values gradient = logits;
  const float found = float(kernels.cross_entropy({rows(gradient, n), labels, kSmoothing, kScale}));
  expect_near("cross_entropy", n, 1e-5, {found}, loss(exact(logits)));
  expect_near("cross_entropy, gradient", n, 1e-5, gradient, slope(loss, logits, {kScale}));
}

// `count` vectors of `depth` values, stored as rows or as columns, with the kernel's scratch memory.
struct Side {
  Side(int count, int depth, bool by_column)
      : values(normal(count * depth)),
        scales(padded(count) + 16),
        rounded(scales.size() * ((depth + 31) / 32)),
        factor{rows(values, by_column ? count : depth), by_column, rounded[0].values, scales.data()} {}

  double at(int vector, int i) const {
    return values[factor.by_column ? i * factor.stored.stride + vector : vector * factor.stored.stride + i];
  }

  struct alignas(64) Line {
    int16_t values[32];
  };
  Values values, scales;
  std::vector<Line> rounded;
  Factor factor;
};

void check_product(const TrainingKernels& kernels, int depth, bool left_by_column, bool right_by_column, float beta) {
  constexpr int kRows = 19, kColumns = 35;
  const Side left(kRows, depth, left_by_column), right(kColumns, depth, right_by_column);
  Values out = normal(kRows * kColumns), bias = normal(kColumns);
  Exact twin(out.size());
  for (int row = 0; row < kRows; ++row)
    for (int column = 0; column < kColumns; ++column) {
      double sum = beta * out[row * kColumns + column] + bias[column];
      for (int i = 0; i < depth; ++i) sum += left.at(row, i) * right.at(column, i);
      twin[row * kColumns + column] = std::max(0.0, sum);
    }
  if (Values coarse = out; kernels.multiply_bytes) {
    kernels.multiply_bytes({left.factor, right.factor, rows(coarse, kColumns), bias.data(), beta, true});
    expect_near("the int8 product", depth, 0.07 * std::sqrt(depth), coarse, twin);
  }
  kernels.multiply({left.factor, right.factor, rows(out, kColumns), bias.data(), beta, true});
  expect_near("the 16-bit product", depth, kernels.multiply_bytes ? 2e-4 * depth : 0.03 * std::sqrt(depth), out, twin);
}

}  // namespace

void check_training(const TrainingKernels& kernels) {
  for (int n : {1, 3, 8, 15, 16, 17, 43}) {
    check_norm(kernels, n);
    check_rows(kernels, n);
    check_cross_entropy(kernels, n);
    if (!kernels.multiply) continue;
    for (bool left : {false, true})
      for (bool right : {false, true})
        for (float beta : {0.0f, 0.5f}) check_product(kernels, n, left, right, beta);
  }
  if (kernels.multiply) check_product(kernels, 1100, true, false, 0.5f);  // summed in several parts
  check_drop(kernels);
  check_attention(kernels, {{1, 3}, {8, 11}, 2, 16, 8, false});
  check_attention(kernels, {{9, 1}, {9, 1}, 1, 8, 40, true});
}
