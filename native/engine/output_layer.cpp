#include "output_layer.h"

#include <cmath>

namespace zhuyi {
namespace {

// Python bans a token with a bias of -1e30, since an infinite one would make NaNs.
constexpr float kBanned = -1e29f;

}  // namespace

ExpSum merged(const ExpSum* sums, int count) {
  float max = -kInfinity, total = 0;
  for (int i = 0; i < count; ++i) max = std::max(max, sums[i].max);
  for (int i = 0; i < count; ++i) total += sums[i].sum * std::exp(std::max(sums[i].max - max, -80.0f));
  return {max, total};
}

void Answer::write(const Candidate* best, ExpSum all) const {
  const float normalizer = all.max + std::log(all.sum);
  if (!std::isfinite(normalizer)) throw NotFinite();
  for (int i = 0; i < count; ++i) {
    tokens[i] = best[i].token;
    log_probs[i] = best[i].logit < kBanned ? -kInfinity : std::min(best[i].logit - normalizer, 0.0f);
  }
}

void OutputLayer::answer(const QuantizedRows& rows, const Answer& answer) {
  const size_t row_count = rows.count(), per_part = row_count * answer.count;
  const int blocks = blocks_of(output_), parts = pool_.parts(blocks, row_count * kLogitBlock * output_.depth());
  float* logits = logits_.reserve(parts * row_count * kLogitBlock);
  sums_.reserve(row_count * blocks);
  best_.assign(parts * per_part, {-kInfinity, 0});
  pool_.split(blocks, parts, [&](int part, int first, int last) {
    for (int block = first; block < last; ++block)
      scan(rows, answer, block, logits + part * row_count * kLogitBlock, &best_[part * per_part]);
  });

  for (size_t row = 0; row < row_count; ++row) {
    Candidate* best = &best_[row * answer.count];
    for (int part = 1; part < parts; ++part)
      for (int i = 0; i < answer.count; ++i) insert(best, answer.count, best[part * per_part + i]);
    answer.from_row(row).write(best, merged(sums_.data() + row * blocks, blocks));
  }
}

void OutputLayer::scan(const QuantizedRows& rows, const Answer& answer, int block, float* logits, Candidate* best) {
  const int start = block * kLogitBlock, size = std::min(kLogitBlock, output_.columns() - start);
  output_.multiply(kernels_, rows, start / kPanel, padded(start + size) / kPanel, logits, kLogitBlock, Finish::kStore);
  for (int row = 0; row < rows.count(); ++row, logits += kLogitBlock, best += answer.count) {
    ExpSum& sum = sums_.data()[size_t(row) * blocks_of(output_) + block];
    if (answer.given) {
      const int token = answer.given[row];
      if (token >= start && token < start + size) *best = {logits[token - start], token};
      sum = kernels_.exp_sum(logits, size);
    } else {
      sum = keep_best(kernels_, logits, size, best, answer.from_row(row), [&](int i) { return start + i; });
    }
  }
}

}  // namespace zhuyi
