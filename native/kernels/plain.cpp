// The portable kernels, and the twins that the others are tested against.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <tuple>
#include <utility>

#include "kernels.h"

namespace zhuyi {
namespace {

RowScale round_row(const float* x, int n, float extent, float limit, int8_t* out) {
  std::fill(out, out + padded(n), int8_t{0});
  if (!std::isfinite(extent) || !std::all_of(x, x + n, [](float v) { return std::isfinite(v); }))
    return {std::numeric_limits<float>::quiet_NaN(), 0};
  extent = std::max(extent, 1e-30f);
  const float factor = limit / extent;
  int32_t sum = 0;
  for (int i = 0; i < n; ++i) sum += out[i] = static_cast<int8_t>(std::lrint(x[i] * factor));
  return {extent / limit, sum};
}

RowScale quantize(const float* x, int n, int8_t* out) {
  auto at = [&](int i) { return i < n ? x[i] : 0.0f; };
  auto size = [&](int i) { return std::fabs(at(i)); };
  auto lane = [](auto f, int i) {
    return ((f(i) + f(i + 8)) + (f(i + 4) + f(i + 12))) + ((f(i + 1) + f(i + 9)) + (f(i + 5) + f(i + 13)));
  };
  // The larger of a lane's positive and negative parts is (sum |x| + |sum x|) / 2.
  float extent = 0;
  for (int group = 0; group < n; group += kGroup)
    for (int i : {group, group + 2}) extent = std::max(extent, lane(size, i) + std::fabs(lane(at, i)));
  return round_row(x, n, extent / 2, kLaneLimit, out);
}

RowScale quantize_weights(const float* x, int n, int8_t* out) {
  float extent = 0;
  for (int i = 0; i < n; ++i) extent = std::max(extent, std::fabs(x[i]));
  return round_row(x, n, extent, 127, out);
}

void multiply(const Product& p) {
  for (int panel = 0; panel < p.panel_count; ++panel) {
    const uint8_t* weights = p.panels + size_t(panel) * kPanel * p.depth;
    for (int row = 0; row < p.row_count; ++row) {
      const int8_t* x = p.rows + size_t(row) * p.depth;
      // One sum for each byte of a run's 64, in a loop that compilers vectorise.
      int32_t sums[kPanel * kRun] = {};
      for (int k = 0; k < p.depth; k += kRun)
        for (int column = 0; column < kPanel; ++column)
          for (int i = 0; i < kRun; ++i)
            sums[column * kRun + i] += int16_t(weights[k * kPanel + column * kRun + i] * x[k + i]);
      for (int c = 0; c < kPanel; ++c) {
        const int column = panel * kPanel + c;
        const int32_t* s = sums + c * kRun;
        const int32_t sum = s[0] + s[1] + s[2] + s[3] - kWeightOffset * p.row_scales[row].sum;
        const float y = float(sum) * (p.row_scales[row].scale * p.column_scales[column]) + p.bias[column];
        float& out = p.out[row * p.stride + (p.finish == Finish::kMaxima ? panel / kPanel * kPanel + c : column)];
        if (p.finish == Finish::kMaxima)
          out = panel % kPanel ? std::max(y, out) : y;
        else
          out = p.finish == Finish::kAdd ? out + y : p.finish == Finish::kRelu ? std::max(y, 0.0f) : y;
      }
    }
  }
}

void normalize(const float* x, const Normalization& norm, float* out) {
  float mean = 0, variance = 0;
  if (norm.bias) {
    for (int i = 0; i < norm.size; ++i) mean += x[i];
    mean /= norm.size;
  }
  for (int i = 0; i < norm.size; ++i) variance += (x[i] - mean) * (x[i] - mean);
  const float factor = 1 / std::sqrt(variance / norm.size + norm.epsilon) + 0 * variance;  // NaN if that overflowed
  for (int i = 0; i < norm.size; ++i) out[i] = (x[i] - mean) * factor * norm.gain[i] + (norm.bias ? norm.bias[i] : 0);
}

void to_bfloat16(const float* x, int n, uint16_t* out) {
  for (int i = 0; i < n; ++i) {
    uint32_t bits;
    std::memcpy(&bits, x + i, sizeof bits);
    out[i] = uint16_t((bits + 0x8000) >> 16);
  }
}

float from_bfloat16(uint16_t half) {
  const uint32_t bits = uint32_t(half) << 16;
  float value;
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

float maximum(const float* x, int n) { return *std::max_element(x, x + n); }

ExpSum exp_sum(const float* x, int n) {
  ExpSum result{maximum(x, n), 0};
  for (int i = 0; i < n; ++i) result.sum += std::exp(x[i] - result.max);
  return result;
}

void softmax(float* scores, int count, const float* bias) {
  for (int j = 0; bias && j < count; ++j) scores[j] += bias[j];
  const ExpSum total = exp_sum(scores, count);
  for (int j = 0; j < count; ++j) scores[j] = std::exp(scores[j] - total.max) / total.sum;
}

void attend_to_past(const PastAttention& a) {
  const auto [heads, d_k, d_v] = a.heads;
  float* const weights = a.scratch;
  for (int head = 0; head < heads; ++head) {
    for (int j = 0; j < a.count; ++j) {
      const uint16_t* key = a.entries[j] + a.offset + head * d_k;
      float dot = 0;
      for (int d = 0; d < d_k; ++d) dot += a.query[head * d_k + d] * from_bfloat16(key[d]);
      weights[j] = dot / std::sqrt(float(d_k));
    }
    softmax(weights, a.count, a.bias.at ? a.bias.at + head * a.bias.stride : nullptr);
    float* out = a.out + head * d_v;
    std::fill(out, out + d_v, 0.0f);
    for (int j = 0; j < a.count; ++j) {
      const uint16_t* value = a.entries[j] + a.offset + heads * d_k + head * d_v;
      for (int d = 0; d < d_v; ++d) out[d] += weights[j] * from_bfloat16(value[d]);
    }
  }
}

// Rounds one feature of all rows, and returns the middle of its range and its scale.
std::pair<float, float> round_feature(const float* x, size_t stride, int rows, int8_t* out, size_t out_stride) {
  float low = x[0], high = x[0], poison = 0;
  for (int row = 0; row < rows; ++row)
    low = std::min(low, x[row * stride]), high = std::max(high, x[row * stride]), poison += 0 * x[row * stride];
  const float middle = (high + low) * 0.5f, extent = std::max({1e-30f, high - middle, middle - low});
  for (int row = 0; row < rows; ++row)
    out[row * out_stride] = static_cast<int8_t>(std::lrint((x[row * stride] - middle) * (127 / extent)));
  return {middle, extent / 127 + poison};
}

void pack_source(const float* rows, size_t stride, const PackedSource& s) {
  const auto [heads, d_k, d_v] = s.heads;
  const size_t count = s.count;
  for (int i = 0; i < heads * d_k; ++i)
    s.key_scales[i] = round_feature(rows + i, stride, s.count, s.keys + i * count, 1).second / std::sqrt(float(d_k));
  for (int i = 0; i < heads * d_v; ++i)
    std::tie(s.value_middles[i], s.value_scales[i]) =
        round_feature(rows + heads * d_k + i, stride, s.count, s.values + i / d_v * count * d_v + i % d_v, d_v);
}

void attend_to_source(const SourceAttention& a) {
  const PackedSource& s = a.source;
  const auto [heads, d_k, d_v] = s.heads;
  const size_t count = s.count;
  float* const weights = a.scratch;
  for (int row = 0; row < a.rows; ++row)
    for (int head = 0; head < heads; ++head) {
      std::fill_n(weights, count, 0.0f);
      for (int i = head * d_k; i < (head + 1) * d_k; ++i)
        for (size_t j = 0; j < count; ++j)
          weights[j] += a.queries[row * a.query_stride + i] * s.key_scales[i] * s.keys[i * count + j];
      softmax(weights, s.count, a.bias.at ? a.bias.at + head * a.bias.stride - row : nullptr);
      float* out = a.out + row * a.out_stride + head * d_v;
      std::fill_n(out, d_v, 0.0f);
      for (size_t j = 0; j < count; ++j) {
        if (a.weights) a.weights[row * count + j] += weights[j] / heads;
        for (int d = 0; d < d_v; ++d) out[d] += weights[j] * s.values[(head * count + j) * d_v + d];
      }
      for (int d = 0; d < d_v; ++d) out[d] = out[d] * s.value_scales[head * d_v + d] + s.value_middles[head * d_v + d];
    }
}

void swish(float* x, int n) {
  for (int i = 0; i < n; ++i) x[i] /= 1 + std::exp(-x[i]);
}

void gelu_tanh(float* x, int n) {
  for (int i = 0; i < n; ++i) x[i] *= 0.5f * (1 + std::tanh(0.797884561f * (x[i] + 0.044715f * x[i] * x[i] * x[i])));
}

int find_above(const float* x, int first, int n, float threshold) {
  while (first < n && !(x[first] > threshold)) ++first;
  return first;
}

int list_above(const float* x, int n, float threshold, int32_t* out) {
  int listed = 0;
  for (int i = 0; i < n; ++i)
    if (x[i] > threshold) out[listed++] = i;
  return listed;
}

}  // namespace

const Kernels kPlainKernels = {"plain",     quantize,       quantize_weights, multiply,         normalize,
                               to_bfloat16, attend_to_past, pack_source,      attend_to_source, swish,
                               gelu_tanh,   maximum,        exp_sum,          find_above,       list_above};

}  // namespace zhuyi
