// The engine's float kernels, written once for all instruction sets. The rules of lanes.h hold here too.
#pragma once

#include "attention.h"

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
  each<kLanes>(n, [&](int i, int end) {
    const Floats whole = nearest(load_up_to(x, i, end, 0) * factor);
    sum = sum + whole;
    store_bytes(out + i, whole);
  });
  return {extent / limit, int32_t(total(sum))};
}

RowScale quantize(const float* x, int n, int8_t* out) {
  Floats extent = splat(0), poison = splat(0);
  each<4 * kGroup>(n, [&](int i, int end) {
    const Floats a = load_up_to(x, i, end, 0), b = load_up_to(x, i + kGroup, end, 0);
    const Floats c = load_up_to(x, i + 2 * kGroup, end, 0), d = load_up_to(x, i + 3 * kGroup, end, 0);
    const Floats sizes = lane_sums(magnitude(a), magnitude(b), magnitude(c), magnitude(d));
    extent = max(extent, sizes + magnitude(lane_sums(a, b, c, d)));
    poison = poison + sizes * splat(0);
  });
  return round_row(x, n, largest(extent) / 2, total(poison), kLaneLimit, out);
}

RowScale quantize_weights(const float* x, int n, int8_t* out) {
  Floats extent = splat(0), poison = splat(0);
  each<kLanes>(n, [&](int i, int end) {
    const Floats v = load_up_to(x, i, end, 0);
    extent = max(extent, magnitude(v));
    poison = poison + v * splat(0);
  });
  return round_row(x, n, largest(extent), total(poison), 127, out);
}

void normalize(const float* x, const Normalization& given, float* out) {
  const Normalization norm = given;
  const int n = norm.size;
  float mean = 0;
  if (norm.bias) {
    Floats sum = splat(0);
    each<kLanes>(n, [&](int i, int end) { sum = sum + load_up_to(x, i, end, 0); });
    mean = total(sum) / n;
  }
  Floats squares = splat(0);
  each<kLanes>(n, [&](int i, int end) {
    const Floats centred = load_up_to(x, i, end, mean) - splat(mean);
    squares = squares + centred * centred;
  });
  const float variance = total(squares) / n;
  const Floats factor = splat(1 / sqrtf(variance + norm.epsilon) + 0 * variance);  // NaN if that overflowed
  each<kLanes>(n, [&](int i, int end) {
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

void swish(float* x, int n) {
  each<kLanes>(n, [&](int i, int end) {
    const Floats v = load_up_to(x, i, end, 0);
    store_up_to(x, i, end, v / (splat(1) + exponential(splat(0) - max(splat(-87.0f), v))));
  });
}

// (1 + tanh(u)) / 2 is the sigmoid of 2u.
void gelu_tanh(float* x, int n) {
  each<kLanes>(n, [&](int i, int end) {
    const Floats v = load_up_to(x, i, end, 0);
    const Floats twice_u = v * fused(v * v, splat(0.0713548163f), splat(1.59576912f));
    store_up_to(x, i, end, v / (splat(1) + exponential(splat(0) - max(splat(-87.0f), twice_u))));
  });
}

float maximum(const float* x, int n) {
  Floats top = splat(kLowest);
  each<2 * kLanes>(n, [&](int i, int end) {
    top = max(top, max(load_up_to(x, i, end, kLowest), load_up_to(x, i + kLanes, end, kLowest)));
  });
  return largest(top);
}

ExpSum exp_sum(const float* x, int n) {
  const float most = maximum(x, n);
  Floats sum = splat(0);
  each<kLanes>(n, [&](int i, int end) { sum = sum + exponential(load_up_to(x, i, end, kLowest) - splat(most)); });
  return {most, total(sum)};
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

int find_above(const float* x, int first, int n, float threshold) {
  for (; first < n; first += kLanes)
    if (const int bits = bits_above(load_up_to(x, first, n, threshold), splat(threshold)))
      return first + (bits & 255 ? kPlaces.of[bits & 255].at[0] : 8 + kPlaces.of[bits >> 8].at[0]);
  return n;
}

// This has no branch on the values, since the CPU cannot predict which are above the threshold.
int list_above(const float* x, int n, float threshold, int32_t* out) {
  int listed = 0;
  each<kLanes>(n, [&](int i, int end) {
    const int bits = bits_above(load_up_to(x, i, end, threshold), splat(threshold));
    for (int half = 0; half < kLanes; half += 8) {
      const Places& places = kPlaces.of[bits >> half & 255];
      int32_t found[8];
      for (int j = 0; j < 8; ++j) found[j] = i + half + places.at[j];
      memcpy(out + listed, found, sizeof found);
      listed += places.count;
    }
  });
  return listed;
}

// A constant, so that none of this file's instructions runs when the library is loaded.
constexpr Kernels vector_kernels(const char* name, void (*multiply)(const Product&)) {
  return {name,        quantize,       quantize_weights, multiply,         normalize,
          to_bfloat16, attend_to_past, pack_source,      attend_to_source, swish,
          gelu_tanh,   maximum,        exp_sum,          find_above,       list_above};
}

}  // namespace
}  // namespace zhuyi
