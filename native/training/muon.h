// Muon's update of one matrix, on rounded products. Its plain twin is in training/gradients/optimizers.py.
#pragma once

#include <cmath>
#include <utility>

#include "../engine/support.h"
#include "kernels.h"

namespace zhuyi {

struct MuonUpdate {
  Rows weights;  // dense, as the next two are
  const float* gradient;
  float* momentum;
  float gradient_factor, momentum_factor;
  float rate, kept;  // weights = kept * weights - rate * the orthogonalized direction
  int steps;         // of Newton-Schulz
};

// multiply(a, a_by_column, b, b_by_column, out) gives each vector of a times each vector of b.
template <class Multiply>
void muon_update(const MuonUpdate& u, const Multiply& multiply) {
  constexpr float kA = 3.4445f, kB = -4.7750f, kC = 2.0315f;
  thread_local Buffer<float> scratch;
  const bool tall = u.weights.count > u.weights.width;
  const int n = tall ? u.weights.width : u.weights.count;
  const size_t size = size_t(u.weights.count) * u.weights.width, square = size_t(n) * n;
  Rows x = u.weights, next = u.weights;
  x.data = scratch.reserve(2 * size + 2 * square), next.data = x.data + size;
  const Rows gram = {next.data + size, n, n, size_t(n)}, factor = {gram.data + square, n, n, size_t(n)};

  const float gradient_factor = u.gradient_factor, momentum_factor = u.momentum_factor;
  for (size_t i = 0; i < size; ++i) {
    const float change = gradient_factor * u.gradient[i], momentum = momentum_factor * u.momentum[i] + change;
    u.momentum[i] = momentum;
    x.data[i] = change + momentum_factor * momentum;
  }
  for (int step = 0; step < u.steps; ++step) {
    multiply(x, tall, x, tall, gram);
    float shrink = 1;  // of x, so that no singular value is above 1
    if (step == 0) {
      double squares = 0;
      for (size_t i = 0; i < square; ++i) squares += double(gram.data[i]) * gram.data[i];
      const float inverse = float(1 / std::fmax(std::sqrt(squares), 1e-24));
      for (size_t i = 0; i < square; ++i) gram.data[i] *= inverse;
      shrink = std::sqrt(inverse);
    }
    multiply(gram, true, gram, true, factor);
    for (size_t i = 0; i < square; ++i) factor.data[i] = shrink * (kB * gram.data[i] + kC * factor.data[i]);
    for (int i = 0; i < n; ++i) factor.data[size_t(i) * n + i] += shrink * kA;
    tall ? multiply(x, false, factor, true, next) : multiply(factor, true, x, true, next);
    std::swap(x, next);
  }
  const float kept = u.kept, rate = u.rate;
  for (size_t i = 0; i < size; ++i) u.weights.data[i] = kept * u.weights.data[i] - rate * x.data[i];
}

}  // namespace zhuyi
