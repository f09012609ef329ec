#include "model.h"

#include <complex>
#include <utility>

namespace zhuyi {
namespace {

void check(const MatrixPtr& matrix, int columns, int depth) {
  require(matrix && matrix->columns() == columns && matrix->depth() == depth,
          "a matrix does not have the shape that the model needs");
}

void check(const Norm& norm, const Shape& shape) {
  const size_t size = shape.d_model;
  require(norm.gain.size() == size && (norm.bias.empty() || norm.bias.size() == size),
          "a norm does not have the model's width");
}

void check_attention(const Sublayer& attention, int columns, const Shape& shape) {
  check(attention.norm, shape);
  check(attention.in, columns, shape.d_model);
  if (attention.out || shape.value_width() != shape.d_model) check(attention.out, shape.d_model, shape.value_width());
}

void check(const Stack& stack, bool decodes, const Shape& shape) {
  require(stack.embedding && stack.embedding->depth() == shape.d_model, "an embedding does not have the model's width");
  require(stack.embedding_scales.size() == size_t(shape.d_model), "an embedding needs a scale for each feature");
  require(!stack.layers.empty(), "a stack needs a layer");
  require(stack.distance_bias.empty() || stack.distance_bias.size() == size_t(shape.heads) * (2 * shape.max_length - 1),
          "the distance bias does not cover every head and distance");
  if (stack.final_norm) check(*stack.final_norm, shape);
  for (const Layer& layer : stack.layers) {
    check_attention(layer.self_attention, shape.query_width() + shape.entry_width(), shape);
    require(layer.cross_attention.has_value() == decodes, "decoder layers, and only they, have cross-attention");
    if (decodes) {
      check_attention(*layer.cross_attention, shape.query_width(), shape);
      check(layer.cross_attention->memory, shape.entry_width(), shape.d_model);
    }
    const Sublayer& feed_forward = layer.feed_forward;
    check(feed_forward.norm, shape);
    require(feed_forward.out != nullptr, "a feed-forward network needs W_2");
    const int d_ff = feed_forward.out->depth();
    check(feed_forward.in, shape.gated ? 2 * d_ff : d_ff, shape.d_model);
    check(feed_forward.out, shape.d_model, d_ff);
  }
}

Shape checked(const Shape& shape) {
  for (int size : {shape.d_model, shape.d_k, shape.d_v, shape.max_length})
    require(size >= 1 && size <= 1 << 16, "widths and the length must be from 1 to 65,536");
  require(shape.heads >= 1 && shape.heads <= 1024, "heads must be from 1 to 1024");
  return shape;
}

// Each row is the one before, turned by a fixed angle in each plane.
std::vector<float> position_table(const Shape& shape, const std::optional<Sinusoids>& sinusoids) {
  if (!sinusoids) return {};
  const size_t width = shape.d_model, sines = (width + 1) / 2;
  require(sinusoids->timescales.size() == sines, "the sinusoids do not have the model's width");
  std::vector<std::complex<double>> turns, points;
  for (double timescale : sinusoids->timescales) {
    turns.push_back(std::polar(1.0, 1 / timescale));
    points.push_back(std::polar(1.0, sinusoids->first / timescale));
  }
  std::vector<float> table(shape.max_length * width);
  for (float* row = table.data(); row < table.data() + table.size(); row += width)
    for (size_t i = 0; i < sines; points[i] *= turns[i], ++i) {
      const size_t sine = sinusoids->interleaved ? 2 * i : i, cosine = sine + (sinusoids->interleaved ? 1 : sines);
      row[sine] = float(points[i].imag());
      if (cosine < width) row[cosine] = float(points[i].real());
    }
  return table;
}

}  // namespace

Model::Model(Shape shape_, Stack encoder_, Stack decoder_, MatrixPtr output_, const std::optional<Sinusoids>& sinusoids)
    : shape(checked(shape_)),
      encoder(std::move(encoder_)),
      decoder(std::move(decoder_)),
      output(std::move(output_)),
      positions(position_table(shape, sinusoids)) {
  check(encoder, false, shape);
  check(decoder, true, shape);
  check(output, decoder.embedding->columns(), shape.d_model);
}

}  // namespace zhuyi
