// What the float kernels are built from, for any `Floats`: a vector of eight or sixteen, defined by the including file.
//
// Each instruction set compiles this with its own flags. Everything here has internal linkage and
// instantiates nothing from the standard library, or the linker could hand the result to code that
// runs on a CPU without those instructions.
#pragma once

#include <math.h>
#include <stdint.h>
#include <string.h>

#include "compilers.h"

namespace zhuyi {
namespace {

constexpr int kLanes = sizeof(Floats) / sizeof(float);
constexpr float kLowest = -3e38f;

// 32 bits of small integers, to be broadcast.
inline int32_t run_at(const void* x) {
  int32_t run;
  memcpy(&run, x, sizeof run);
  return run;
}

// A vector from x[i] on, with `fill` past the end.
inline Floats load_up_to(const float* x, int i, int n, float fill) {
  return i + kLanes <= n ? load(x + i) : load_first(x + i, n - i, splat(fill));
}

inline void store_up_to(float* x, int i, int n, Floats v) {
  if (i + kLanes <= n) return store(x + i, v);
  float tail[kLanes];
  store(tail, v);
  for (int j = 0; i + j < n; ++j) x[i + j] = tail[j];
}

// Calls body(i, end) for each `Step` values of n. For all but the last few, `end` is visibly far enough
// that the compiler drops the checks in load_up_to and store_up_to.
template <int Step, class Body>
[[gnu::flatten]] inline void each(int n, const Body& body) {
  int i = 0;
  for (; i + Step <= n; i += Step) body(i, i + Step);
  if (i < n) body(i, n);
}

template <int N>
struct Count {
  static constexpr int value = N;
};

// Calls tile(Count<n>, first) over `count` items: n is Most, but for the last tile.
template <int Most, class Tile>
inline void in_tiles(int count, const Tile& tile, int first = 0) {
  for (; first + Most <= count; first += Most) tile(Count<Most>(), first);
  if constexpr (Most > 1) in_tiles<Most - 1>(count, tile, first);
}

// exp(x) = 2^n exp(r) with |r| <= ln(2) / 2, by Taylor's series: relative error under 4e-6.
// For x up to 88; below -87 it gives exp(-87).
inline Floats exponential(Floats x) {
  x = max(splat(-87.0f), x);
  const Floats n = nearest(x * splat(1.44269504f));
  const Floats r = fused(n, splat(-0.693147181f), x);
  Floats y = fused(r, splat(1.0f / 120), splat(1.0f / 24));
  y = fused(y, r, splat(1.0f / 6));
  y = fused(y, r, splat(0.5f));
  y = fused(y, r, splat(1.0f));
  return fused(y, r, splat(1.0f)) * power_of_two(n);
}

}  // namespace
}  // namespace zhuyi
