#include "output_layer.h"

#include <cmath>
#include <limits>

namespace zhuyi {
namespace {

constexpr int kBlock = 256;
constexpr float kInfinity = std::numeric_limits<float>::infinity();
// Python bans a token with a bias of -1e30, since an infinite one would make NaNs.
constexpr float kBanned = -1e29f;

// Among equal logits the earlier stays ahead, so the lower id wins however the work was split.
template <class Candidate>
void insert(Candidate* best, int count, Candidate candidate) {
  if (!(candidate.logit > best[count - 1].logit)) return;
  int i = count - 1;
  for (; i > 0 && candidate.logit > best[i - 1].logit; --i) best[i] = best[i - 1];
  best[i] = candidate;
}

}  // namespace

int OutputLayer::blocks() const { return (output_.columns() + kBlock - 1) / kBlock; }

void OutputLayer::answer(const QuantizedRows& rows, const Answer& answer) {
  const size_t row_count = rows.count(), per_part = row_count * answer.count;
  const int parts = pool_.parts(blocks(), row_count * kBlock * output_.depth());
  float* logits = logits_.reserve(parts * row_count * kBlock);
  sums_.reserve(row_count * blocks());
  best_.assign(parts * per_part, {-kInfinity, 0});
  pool_.split(blocks(), parts, [&](int part, int first, int last) {
    for (int block = first; block < last; ++block)
      scan(rows, answer, block, logits + part * row_count * kBlock, &best_[part * per_part]);
  });

  for (int row = 0; row < rows.count(); ++row) {
    const size_t start = size_t(row) * answer.count;
    for (int part = 1; part < parts; ++part)
      for (int i = 0; i < answer.count; ++i) insert(&best_[start], answer.count, best_[part * per_part + start + i]);
    const float normalizer = log_normalizer(row);
    if (!std::isfinite(normalizer)) throw NotFinite();
    for (size_t i = start; i < start + answer.count; ++i) {
      answer.tokens[i] = best_[i].token;
      answer.log_probs[i] = best_[i].logit < kBanned ? -kInfinity : std::min(best_[i].logit - normalizer, 0.0f);
    }
  }
}

void OutputLayer::scan(const QuantizedRows& rows, const Answer& answer, int block, float* logits, Candidate* best) {
  const int start = block * kBlock, size = std::min(kBlock, output_.columns() - start);
  output_.multiply(kernels_, rows, start / kPanel, padded(start + size) / kPanel, logits, kBlock, Finish::kStore);
  for (int row = 0; row < rows.count(); ++row, logits += kBlock, best += answer.count) {
    const ExpSum sum = sums_.data()[size_t(row) * blocks() + block] = kernels_.exp_sum(logits, size);
    const float& worst = best[answer.count - 1].logit;
    if (answer.given) {
      const int token = answer.given[row];
      if (token >= start && token < start + size) *best = {logits[token - start], token};
    } else if (sum.max > worst) {
      for (int i = 0; (i = kernels_.find_above(logits, i, size, worst)) < size; ++i)
        insert(best, answer.count, {logits[i], start + i});
    }
  }
}

// Blocks are added in one order, whichever threads scanned them.
float OutputLayer::log_normalizer(int row) const {
  const int count = blocks();
  const ExpSum* sums = sums_.data() + size_t(row) * count;
  float max = -kInfinity, total = 0;
  for (int i = 0; i < count; ++i) max = std::max(max, sums[i].max);
  for (int i = 0; i < count; ++i) total += sums[i].sum * std::exp(std::max(sums[i].max - max, -80.0f));
  return max + std::log(total);
}

}  // namespace zhuyi
