// Rows of tokens passing through a stack of layers.
#pragma once

#include <vector>

#include "cache.h"
#include "model.h"
#include "pool.h"

namespace zhuyi {

// The output so far: where each position's keys and values are, for the first layer.
struct Past {
  const uint16_t* const* entries;
  int count;
};

// The tokens that share a source lie together. In the encoder they are all of that source, in order.
struct Token {
  int id;
  int position;
  const Source* source;
  // For the decoder:
  uint16_t* entry = nullptr;  // receives this token's keys and values, of every layer in order
  Past past = {};             // includes `entry`
  float* weights = nullptr;   // for `Pass::attention_weights`: zeros, one for each position of the source
};

// One thread's working memory. It shares out large products when the pool is free.
class Pass {
 public:
  Pass(const Model& model, const Kernels& kernels, Pool& pool) : model_(model), kernels_(kernels), pool_(pool) {}

  // Gives each token's source the keys and values of cross-attention, for every decoder layer.
  void encode(const Token* tokens, int count);
  // Returns the decoder's output, which lasts until the next call.
  const QuantizedRows& decode(const Token* tokens, int count);

  // Decodes as far as one layer's cross-attention, and gives each token the mean of its heads' weights.
  void attention_weights(const Token* tokens, int count, int layer);

 private:
  void embed(const Stack& stack, const Token* tokens, int count);
  void decoder_layer(int layer);
  void attend_to_past(int layer);
  const float* attend_to_sources(const Sublayer& sublayer, int layer, const std::vector<float>& distance_bias);
  void pack_sources(const float* rows, size_t stride, int layer);
  void feed_forward(const Sublayer& sublayer);
  PackedSource packed(const Source& source, int layer) const;
  Bias bias_of(const Token& token, const std::vector<float>& distance_bias) const;

  float* open(const Sublayer& sublayer, Finish finish);
  void close(const Sublayer& sublayer, const float* rows, int width, bool sparse = false);
  void quantize_stream(const Norm* norm);
  void quantize_output(const Stack& stack) { quantize_stream(stack.final_norm ? &*stack.final_norm : nullptr); }
  void quantize(const float* rows, int width);
  void multiply(const Matrix& matrix, float* out, Finish finish);
  float* stream(int row) const { return stream_.data() + size_t(row) * padded(model_.shape.d_model); }

  const Model& model_;
  const Kernels& kernels_;
  Pool& pool_;
  const Token* tokens_ = nullptr;
  int count_ = 0;
  Buffer<float> stream_, normed_, hidden_, attended_, scratch_;
  QuantizedRows quantized_;
};

}  // namespace zhuyi
