// The arithmetic of a training step on a CPU. Their plain twin is PyTorch's autograd of zhuyi.model.
//
// Sentences lie end to end, a token to a row, with no padding. Each kernel runs on the calling thread.
#pragma once

#include <cstddef>
#include <cstdint>

namespace zhuyi {

constexpr int kMaxKeys = 32768;   // tokens in a sentence
constexpr int kMaxBytes = 65536;  // so that their sum of products fits in 32 bits

struct Rows {
  float* data;
  int count, width;
  size_t stride;
};

// One side of a product: vectors, each to be multiplied with each of the other side's.
struct Factor {
  Rows stored;
  bool by_column;    // whether the vectors are the columns of `stored`
  int16_t* rounded;  // scratch, for the vectors rounded up to 16 and 16 more, of a length rounded up to 32
  float* scales;     // scratch, for that many vectors
};

// out = left * right + beta * out + bias
struct RoundedProduct {
  Factor left, right;
  Rows out;
  const float* bias;  // or null
  float beta;         // with a beta of 0, `out` is not read
  bool relu;
};

using Multiply = void (*)(const RoundedProduct&);

// Equation 1 for every head of every sentence.
struct PackedAttention {
  Rows query, key, value;
  const int32_t* query_lengths;
  const int32_t* key_lengths;
  int sentences, heads;  // d_k and d_v are multiples of 8
  bool causal;
  float* weights;  // for each sentence [heads, queries, keys rounded up to 8]
};

struct Loss {
  Rows logits;  // replaced by `scale` times the loss's gradient
  const int32_t* labels;
  float smoothing, scale;
};

struct TrainingKernels {
  const char* name;
  // A table has int16 and int8, or bfloat16 alone, or neither where float32 is as fast.
  Multiply multiply;        // in 16 bits
  Multiply multiply_bytes;  // in 8, for vectors of up to kMaxBytes values
  // `moments` is [rows, 2]: the mean, and one over the deviation.
  void (*normalize)(Rows x, const float* gain, const float* bias, float epsilon, Rows out, float* moments);
  // Adds to dx, d_gain and d_bias.
  void (*normalize_back)(Rows dy, Rows x, const float* moments, const float* gain, Rows dx, float* d_gain,
                         float* d_bias);
  // out = Dropout(x) + residual, which may be null. The mask follows from `key`.
  void (*drop)(const float* x, const float* residual, size_t n, float rate, uint32_t key, float* out);
  void (*relu_back)(float* dy, const float* y, size_t n);
  void (*add_rows)(Rows x, float* sums);
  void (*attend)(const PackedAttention&, Rows out);
  // Overwrites the weights.
  void (*attend_back)(const PackedAttention&, Rows d_out, Rows d_query, Rows d_key, Rows d_value);
  double (*cross_entropy)(const Loss&);  // the sum over rows
};

extern const TrainingKernels kAmxTraining;
extern const TrainingKernels kAvx2Training;
extern const TrainingKernels kAvx512BwTraining;
extern const TrainingKernels kAvx512Training;
extern const TrainingKernels kNeonTraining;

}  // namespace zhuyi
