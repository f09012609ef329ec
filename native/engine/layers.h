// Rows of tokens passing through a stack of layers.
#pragma once

#include <vector>

#include "model.h"
#include "pool.h"

namespace zhuyi {

// The positions that a row attends to: where each one's keys and values are, for the first layer.
struct View {
  const uint16_t* const* entries;
  int count;
};

struct Token {
  int id;
  int position;
  uint16_t* entry;  // receives this token's keys and values
  View self;        // includes `entry`
  View source;      // decoder only
  // For `Pass::attention_weights`: zeros, one for each position of the source.
  float* weights = nullptr;
};

// One thread's working memory. It shares out large products when the pool is free.
class Pass {
 public:
  Pass(const Model& model, const Kernels& kernels, Pool& pool) : model_(model), kernels_(kernels), pool_(pool) {}

  // Each returns the stack's output, which lasts until the next call.
  // An encoder's entry holds one layer and is reused; a decoder's holds every layer, in order.
  const QuantizedRows& encode(const Token* tokens, int count) { return run(model_.encoder, tokens, count, 0); }
  const QuantizedRows& decode(const Token* tokens, int count) {
    return run(model_.decoder, tokens, count, model_.shape.entry_width());
  }

  // Decodes as far as one layer's cross-attention, and gives each token the mean of its heads' weights.
  void attention_weights(const Token* tokens, int count, int layer);

  // Turns what `encode` returned into cross-attention's keys and values for every decoder layer.
  void remember(uint16_t* const* entries);

 private:
  const QuantizedRows& run(const Stack& stack, const Token* tokens, int count, size_t layer_stride);
  void embed(const Stack& stack, const Token* tokens, int count);
  void run_layer(const Stack& stack, const Layer& layer, size_t offset);
  void self_attention(const Stack& stack, const Sublayer& sublayer, size_t offset);
  void cross_attention(const Sublayer& sublayer, size_t offset);
  void feed_forward(const Sublayer& sublayer);
  const float* attend(const Sublayer& sublayer, View Token::*view, size_t offset,
                      const std::vector<float>& distance_bias, bool keep_weights = false);

  float* open(const Sublayer& sublayer, Finish finish);
  void close(const Sublayer& sublayer, const float* rows, int width, bool sparse = false);
  void quantize_stream(const Norm* norm);
  void quantize(const float* rows, int width);
  void multiply(const Matrix& matrix, float* out, Finish finish);
  float* stream(int row) const { return stream_.data() + size_t(row) * padded(model_.shape.d_model); }

  const Model& model_;
  const Kernels& kernels_;
  Pool& pool_;
  const Token* tokens_ = nullptr;
  int count_ = 0;
  Buffer<float> stream_, normed_, hidden_, attended_, scores_;
  QuantizedRows quantized_;
};

}  // namespace zhuyi
