// What a model is made of. Python describes it; `Model` checks that the parts fit.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "matrix.h"

namespace zhuyi {

using MatrixPtr = std::shared_ptr<Matrix>;

struct Norm {
  std::vector<float> gain;
  std::vector<float> bias;  // empty for RMS norm
  float epsilon;
};

// One residual block of §3.1.
struct Sublayer {
  Norm norm;
  MatrixPtr in;      // self-attention: W_Q, W_K and W_V side by side; cross-attention: W_Q; or W_1, with any W_3
  MatrixPtr out;     // W_O, which may be null, or W_2
  MatrixPtr memory;  // cross-attention only: W_K and W_V
};

struct Layer {
  Sublayer self_attention;
  std::optional<Sublayer> cross_attention;
  Sublayer feed_forward;
};

struct Stack {
  MatrixPtr embedding;
  std::vector<float> embedding_scales;  // [d_model]
  std::vector<Layer> layers;
  std::optional<Norm> final_norm;
  // Empty, or [heads, 2 * max_length - 1]: added to scores by key position minus query position.
  std::vector<float> distance_bias;
};

enum class Activation { kRelu, kSwish, kGelu, kGeluTanh };

struct Shape {
  int d_model, heads, d_k, d_v;
  int max_length;
  bool norm_first;
  Activation activation;
  bool gated;

  Heads attention() const { return {heads, d_k, d_v}; }
  int query_width() const { return heads * d_k; }
  int value_width() const { return heads * d_v; }
  // One position's keys and values in one layer.
  int entry_width() const { return query_width() + value_width(); }
};

// The positions of §3.5.
struct Sinusoids {
  std::vector<double> timescales;  // one for each sine
  int first;                       // the number of the first position
  bool interleaved;                // or all sines come before the cosines
};

struct Model {
  Model(Shape shape, Stack encoder, Stack decoder, MatrixPtr output, const std::optional<Sinusoids>& sinusoids);

  const Shape shape;
  const Stack encoder, decoder;
  const MatrixPtr output;
  const std::vector<float> positions;  // empty, or [max_length, d_model]
};

}  // namespace zhuyi
