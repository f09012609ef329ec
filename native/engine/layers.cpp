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

const QuantizedRows& Pass::run(const Stack& stack, const Token* tokens, int count, size_t layer_stride) {
  embed(stack, tokens, count);
  size_t offset = 0;
  for (const Layer& layer : stack.layers) {
    run_layer(stack, layer, offset);
    offset += layer_stride;
  }
  quantize_stream(stack.final_norm ? &*stack.final_norm : nullptr);
  return quantized_;
}

void Pass::attention_weights(const Token* tokens, int count, int layer) {
  const Stack& stack = model_.decoder;
  const size_t width = model_.shape.entry_width();
  embed(stack, tokens, count);
  for (int i = 0; i < layer; ++i) run_layer(stack, stack.layers[i], i * width);
  self_attention(stack, stack.layers[layer].self_attention, layer * width);
  const Sublayer& sublayer = *stack.layers[layer].cross_attention;
  open(sublayer, Finish::kStore);
  attend(sublayer, &Token::source, layer * width, {}, true);
}

void Pass::remember(uint16_t* const* entries) {
  const int width = model_.shape.entry_width();
  float* projected = hidden_.reserve(size_t(count_) * padded(width));
  size_t offset = 0;
  for (const Layer& layer : model_.decoder.layers) {
    multiply(*layer.cross_attention->memory, projected, Finish::kStore);
    for (int row = 0; row < count_; ++row)
      kernels_.to_bfloat16(projected + size_t(row) * padded(width), width, entries[row] + offset);
    offset += width;
  }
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

void Pass::run_layer(const Stack& stack, const Layer& layer, size_t offset) {
  self_attention(stack, layer.self_attention, offset);
  if (layer.cross_attention) cross_attention(*layer.cross_attention, offset);
  feed_forward(layer.feed_forward);
}

void Pass::self_attention(const Stack& stack, const Sublayer& sublayer, size_t offset) {
  const Shape& shape = model_.shape;
  const float* keys = open(sublayer, Finish::kStore) + shape.query_width();
  const size_t stride = padded(sublayer.in->columns());
  for (int row = 0; row < count_; ++row)
    kernels_.to_bfloat16(keys + row * stride, shape.entry_width(), tokens_[row].entry + offset);
  close(sublayer, attend(sublayer, &Token::self, offset, stack.distance_bias), shape.value_width());
}

void Pass::cross_attention(const Sublayer& sublayer, size_t offset) {
  open(sublayer, Finish::kStore);
  close(sublayer, attend(sublayer, &Token::source, offset, {}), model_.shape.value_width());
}

const float* Pass::attend(const Sublayer& sublayer, View Token::* view, size_t offset,
                          const std::vector<float>& distance_bias, bool keep_weights) {
  const Shape& shape = model_.shape;
  const size_t query_stride = padded(sublayer.in->columns()), out_stride = padded(shape.value_width());
  float* out = attended_.reserve(count_ * out_stride);
  const int parts = pool_.parts(count_, kAttentionCost * (tokens_[0].*view).count * shape.entry_width());
  const size_t score_count = size_t(shape.heads) * padded(shape.max_length);
  float* scores = scores_.reserve(parts * score_count);
  pool_.split(count_, parts, [&](int part, int first, int last) {
    for (int row = first; row < last; ++row) {
      const Token& token = tokens_[row];
      const float* bias = distance_bias.empty() ? nullptr : &distance_bias[shape.max_length - 1 - token.position];
      // A sentence's beams lie together, and read much the same entries.
      const bool cold =
          token.source.entries && (row == first || token.source.entries != tokens_[row - 1].source.entries);
      kernels_.attend({hidden_.data() + row * query_stride, (token.*view).entries, offset, (token.*view).count,
                       shape.heads, shape.d_k, shape.d_v, bias, size_t(2 * shape.max_length - 1),
                       scores + part * score_count, out + row * out_stride, keep_weights ? token.weights : nullptr,
                       cold});
    }
  });
  return out;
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
