#include "layers.h"

#include <algorithm>
#include <cmath>

namespace zhuyi {
namespace {

// Float attention does about a tenth as many multiplications in the time of an int8 product.
constexpr size_t kAttentionCost = 10;

Normalization describe(const Norm& norm) {
  return {norm.gain.data(), norm.bias.empty() ? nullptr : norm.bias.data(), int(norm.gain.size()), norm.epsilon};
}

void activate(const Kernels& kernels, Activation activation, float* x, int n) {
  switch (activation) {
    case Activation::kRelu:
      for (int i = 0; i < n; ++i) x[i] = std::max(x[i], 0.0f);
      break;
    case Activation::kSwish:
      return kernels.swish(x, n);
    case Activation::kGelu:
      for (int i = 0; i < n; ++i) x[i] *= 0.5f * (1 + std::erf(x[i] * 0.70710678f));
      break;
    case Activation::kGeluTanh:
      return kernels.gelu_tanh(x, n);
  }
}

}  // namespace

void Pass::encode(const Token* tokens, int count) {
  const Stack& stack = model_.encoder;
  const Shape& shape = model_.shape;
  embed(stack, tokens, count);
  for (const Layer& layer : stack.layers) {
    // Until the end, the first decoder layer's place in each source is free for the encoder's own keys and values.
    const Sublayer& attention = layer.self_attention;
    pack_sources(open(attention, Finish::kStore) + shape.query_width(), padded(attention.in->columns()), 0);
    close(attention, attend_to_sources(attention, 0, stack.distance_bias), shape.value_width());
    feed_forward(layer.feed_forward);
  }
  quantize_output(stack);
  float* projected = hidden_.reserve(size_t(count) * padded(shape.entry_width()));
  for (size_t layer = 0; layer < model_.decoder.layers.size(); ++layer) {
    multiply(*model_.decoder.layers[layer].cross_attention->memory, projected, Finish::kStore);
    pack_sources(projected, padded(shape.entry_width()), int(layer));
  }
}

const QuantizedRows& Pass::decode(const Token* tokens, int count) {
  embed(model_.decoder, tokens, count);
  for (size_t layer = 0; layer < model_.decoder.layers.size(); ++layer) decoder_layer(int(layer));
  quantize_output(model_.decoder);
  return quantized_;
}

void Pass::attention_weights(const Token* tokens, int count, int layer) {
  std::vector<Token> without(tokens, tokens + count);
  for (Token& token : without) token.weights = nullptr;
  embed(model_.decoder, without.data(), count);
  for (int i = 0; i < layer; ++i) decoder_layer(i);
  tokens_ = tokens;
  attend_to_past(layer);
  const Sublayer& attention = *model_.decoder.layers[layer].cross_attention;
  open(attention, Finish::kStore);
  attend_to_sources(attention, layer, {});
}

void Pass::embed(const Stack& stack, const Token* tokens, int count) {
  tokens_ = tokens;
  count_ = count;
  const int d_model = model_.shape.d_model;
  stream_.reserve(size_t(count_) * padded(d_model));
  for (int row = 0; row < count_; ++row) {
    float* x = stream(row);
    stack.embedding->read_column(tokens_[row].id, stack.embedding_scales.data(), x);
    std::fill(x + d_model, x + padded(d_model), 0.0f);
    if (model_.positions.empty()) continue;
    const float* position = model_.positions.data() + size_t(tokens_[row].position) * d_model;
    for (int i = 0; i < d_model; ++i) x[i] += position[i];
  }
}

void Pass::decoder_layer(int layer) {
  const Sublayer& attention = *model_.decoder.layers[layer].cross_attention;
  attend_to_past(layer);
  open(attention, Finish::kStore);
  close(attention, attend_to_sources(attention, layer, {}), model_.shape.value_width());
  feed_forward(model_.decoder.layers[layer].feed_forward);
}

// The decoder's whole self-attention sublayer.
void Pass::attend_to_past(int layer) {
  const Shape& shape = model_.shape;
  const Sublayer& sublayer = model_.decoder.layers[layer].self_attention;
  const size_t stride = padded(sublayer.in->columns()), out_stride = padded(shape.value_width());
  const size_t offset = size_t(layer) * shape.entry_width();
  const size_t room = attention_scratch(shape.attention(), shape.max_length);
  const float* queries = open(sublayer, Finish::kStore);
  for (int row = 0; row < count_; ++row)
    kernels_.to_bfloat16(queries + row * stride + shape.query_width(), shape.entry_width(),
                         tokens_[row].entry + offset);
  const int parts = pool_.parts(count_, kAttentionCost * tokens_[0].past.count * shape.entry_width());
  float *out = attended_.reserve(count_ * out_stride), *scratch = scratch_.reserve(parts * room);
  pool_.split(count_, parts, [&](int part, int first, int last) {
    for (int row = first; row < last; ++row) {
      const Token& token = tokens_[row];
      kernels_.attend_to_past({shape.attention(), queries + row * stride, token.past.entries, offset, token.past.count,
                               bias_of(token, model_.decoder.distance_bias), scratch + part * room,
                               out + row * out_stride});
    }
  });
  close(sublayer, out, shape.value_width());
}

// Attends with the queries that `open` made, and returns the heads' outputs.
const float* Pass::attend_to_sources(const Sublayer& sublayer, int layer, const std::vector<float>& distance_bias) {
  const Shape& shape = model_.shape;
  const size_t stride = padded(sublayer.in->columns()), out_stride = padded(shape.value_width());
  const size_t room = attention_scratch(shape.attention(), shape.max_length);
  const int parts = pool_.parts(count_, kAttentionCost * tokens_[0].source->length * shape.entry_width());
  float *out = attended_.reserve(count_ * out_stride), *scratch = scratch_.reserve(parts * room);
  pool_.split(count_, parts, [&](int part, int first, int last) {
    for (int row = first, end = first; row < last; row = end) {
      const Token& token = tokens_[row];
      while (end < last && tokens_[end].source == token.source) ++end;
      kernels_.attend_to_source({packed(*token.source, layer), end - row, hidden_.data() + row * stride, stride,
                                 bias_of(token, distance_bias), scratch + part * room, out + row * out_stride,
                                 out_stride, token.weights});
    }
  });
  return out;
}

void Pass::pack_sources(const float* rows, size_t stride, int layer) {
  for (int row = 0; row < count_; row += tokens_[row].source->length)
    kernels_.pack_source(rows + row * stride, stride, packed(*tokens_[row].source, layer));
}

PackedSource Pass::packed(const Source& source, int layer) const {
  const Heads heads = model_.shape.attention();
  return packed_at(source.memory.data() + layer * packed_size(heads, source.length), heads, source.length);
}

Bias Pass::bias_of(const Token& token, const std::vector<float>& distance_bias) const {
  const size_t reach = model_.shape.max_length - 1;
  return {distance_bias.empty() ? nullptr : &distance_bias[reach - token.position], 2 * reach + 1};
}

void Pass::feed_forward(const Sublayer& sublayer) {
  const Activation activation = model_.shape.activation;
  const bool gated = model_.shape.gated, fused = activation == Activation::kRelu && !gated;
  const int d_ff = sublayer.out->depth();
  float* hidden = open(sublayer, fused ? Finish::kRelu : Finish::kStore);
  if (fused) return close(sublayer, hidden, d_ff, true);
  float* out = gated ? attended_.reserve(size_t(count_) * padded(d_ff)) : hidden;
  for (int row = 0; row < count_; ++row) {
    float* x = hidden + size_t(row) * padded(sublayer.in->columns());
    activate(kernels_, activation, x, d_ff);
    if (!gated) continue;
    float* product = out + size_t(row) * padded(d_ff);
    for (int i = 0; i < d_ff; ++i) product[i] = x[i] * x[d_ff + i];
  }
  close(sublayer, out, d_ff);
}

// The sublayer's first product, of the residual stream.
float* Pass::open(const Sublayer& sublayer, Finish finish) {
  quantize_stream(model_.shape.norm_first ? &sublayer.norm : nullptr);
  float* hidden = hidden_.reserve(size_t(count_) * padded(sublayer.in->columns()));
  multiply(*sublayer.in, hidden, finish);
  return hidden;
}

// The sublayer's last product, then Add & Norm.
void Pass::close(const Sublayer& sublayer, const float* rows, int width, bool sparse) {
  if (sublayer.out) {
    quantize(rows, width);
    if (sparse) quantized_.list_runs();
    multiply(*sublayer.out, stream_.data(), Finish::kAdd);
  } else {
    for (int row = 0; row < count_; ++row)
      for (int i = 0; i < width; ++i) stream(row)[i] += rows[size_t(row) * padded(width) + i];
  }
  if (!model_.shape.norm_first)
    for (int row = 0; row < count_; ++row) kernels_.normalize(stream(row), describe(sublayer.norm), stream(row));
}

void Pass::quantize_stream(const Norm* norm) {
  const int d_model = model_.shape.d_model;
  if (!norm) return quantize(stream_.data(), d_model);
  float* normed = normed_.reserve(d_model);
  quantized_.resize(count_, d_model);
  for (int row = 0; row < count_; ++row) {
    kernels_.normalize(stream(row), describe(*norm), normed);
    quantized_.set(kernels_, row, normed);
  }
}

void Pass::quantize(const float* rows, int width) {
  quantized_.resize(count_, width);
  for (int row = 0; row < count_; ++row) quantized_.set(kernels_, row, rows + size_t(row) * padded(width));
}

void Pass::multiply(const Matrix& matrix, float* out, Finish finish) {
  const int parts = pool_.parts(matrix.panels(), size_t(count_) * kPanel * matrix.depth());
  pool_.split(matrix.panels(), parts, [&](int, int first, int last) {
    matrix.multiply(kernels_, quantized_, first, last, out + first * kPanel, padded(matrix.columns()), finish);
  });
}

}  // namespace zhuyi
