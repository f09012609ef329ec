#include "screen.h"

#include <algorithm>
#include <cmath>

namespace zhuyi {
namespace {

constexpr float kLeftOut = -1e30f;
static_assert(kLogitBlock == kPanel * kPanel);

std::vector<int32_t> in_order(std::vector<int32_t> tokens) {
  std::sort(tokens.begin(), tokens.end());
  tokens.erase(std::unique(tokens.begin(), tokens.end()), tokens.end());
  return tokens;
}

}  // namespace

Shortlist::Shortlist(const Matrix& output, std::vector<int32_t> given)
    : tokens(in_order(std::move(given))), weights(output.gathered(tokens)) {}

Screen::Screen(const Model& model, MatrixPtr down, MatrixPtr up, std::vector<int32_t> common, bool copies, int panels,
               float rest_weight)
    : output_(model.output),
      down_(std::move(down)),
      up_(std::move(up)),
      common_(*output_, std::move(common)),
      common_bits_(output_->panels()),
      copies_(copies),
      panels_(panels),
      rest_weight_(rest_weight) {
  require(down_ && up_ && down_->depth() == output_->depth() && up_->depth() == down_->columns() &&
              up_->columns() == blocks_of(*output_) * kLogitBlock,
          "the screen does not fit the model");
  require(panels >= 1 && panels <= output_->panels() && rest_weight >= 0, "the screen's settings are out of range");
  for (int32_t token : common_.tokens) common_bits_[token / kPanel] |= 1 << token % kPanel;
}

std::unique_ptr<Shortlist> Screen::own(const std::vector<int32_t>& source, std::vector<int32_t> wanted) const {
  if (copies_) wanted.insert(wanted.end(), source.begin(), source.end());
  const auto common = [&](int32_t id) { return std::binary_search(common_.tokens.begin(), common_.tokens.end(), id); };
  wanted.erase(std::remove_if(wanted.begin(), wanted.end(), common), wanted.end());
  return wanted.empty() ? nullptr : std::make_unique<Shortlist>(*output_, std::move(wanted));
}

void ScreenedLayer::answer(const QuantizedRows& rows, const Shortlist* const* own, const Answer& answer) {
  const Matrix &up = *screen_.up_, &common = screen_.common_.weights;
  const size_t count = rows.count(), stride = padded(common.columns());
  scratch_.resize(pool_.threads());
  reduce(rows);
  guesses_.reserve(count * guess_count());
  common_.reserve(count * stride);
  const int parts = pool_.parts(blocks_of(up), count * kLogitBlock * up.depth());
  pool_.split(blocks_of(up), parts, [&](int part, int first, int last) {
    for (int block = first; block < last; ++block) guess(block, scratch_[part].logits.reserve(count * kLogitBlock));
    first = common.panels() * part / parts, last = common.panels() * (part + 1) / parts;
    common.multiply(kernels_, rows, first, last, common_.data() + first * kPanel, stride, Finish::kStore);
  });
  const size_t cost = 4 * size_t(screen_.panels_) * kPanel * common.depth();  // a lone row is slow to multiply
  pool_.split(rows.count(), pool_.parts(rows.count(), cost), [&](int part, int first, int last) {
    for (int row = first; row < last; ++row) answer_row(scratch_[part], rows, row, own[row], answer.from_row(row));
  });
}

void ScreenedLayer::reduce(const QuantizedRows& rows) {
  const Matrix& down = *screen_.down_;
  const size_t stride = padded(down.columns());
  float* features = scratch_[0].logits.reserve(rows.count() * stride);
  down.multiply(kernels_, rows, 0, down.panels(), features, stride, Finish::kStore);
  reduced_.resize(rows.count(), down.columns());
  for (int row = 0; row < rows.count(); ++row) reduced_.set(kernels_, row, features + row * stride);
}

void ScreenedLayer::guess(int block, float* logits) {
  screen_.up_->multiply(kernels_, reduced_, block * kPanel, (block + 1) * kPanel, logits, kLogitBlock, Finish::kStore);
  for (int row = 0; row < reduced_.count(); ++row)
    kernels_.column_maxima(logits + row * kLogitBlock, kPanel, guesses_.data() + row * guess_count() + block * kPanel);
}

// Those with the best guesses, in order. It strikes their guesses out.
void ScreenedLayer::choose_panels(Scratch& scratch, float* guesses) const {
  const int count = screen_.output_->panels(), wanted = screen_.panels_;
  // The worst of any `wanted` guesses is a floor for the best. Each is the best of a group, so that it is a high one.
  const int stripes = padded(wanted) / kPanel, height = count / kPanel / stripes;
  float floor = -kInfinity;
  if (height) {
    scratch.tops.resize(stripes * kPanel);
    for (int i = 0; i < stripes; ++i)
      kernels_.column_maxima(guesses + i * height * kPanel, height, &scratch.tops[i * kPanel]);
    floor = std::nextafter(*std::min_element(scratch.tops.begin(), scratch.tops.end()), -kInfinity);
  }
  std::vector<Candidate>& panels = scratch.panels;
  panels.clear();
  for (int i = 0; (i = kernels_.find_above(guesses, i, count, floor)) < count; ++i) panels.push_back({guesses[i], i});
  if (panels.size() > size_t(wanted)) {
    std::nth_element(panels.begin(), panels.begin() + wanted, panels.end(), [](Candidate a, Candidate b) {
      return a.logit > b.logit || (a.logit == b.logit && a.token < b.token);
    });
    panels.resize(wanted);
    std::sort(panels.begin(), panels.end(), [](Candidate a, Candidate b) { return a.token < b.token; });
  }
  for (const Candidate& panel : panels) guesses[panel.token] = kLeftOut;
}

void ScreenedLayer::answer_row(Scratch& scratch, const QuantizedRows& rows, int row, const Shortlist* own,
                               const Answer& answer) {
  const Matrix& output = *screen_.output_;
  float* guesses = guesses_.data() + row * guess_count();
  if (!std::isfinite(guesses[0])) throw NotFinite();
  choose_panels(scratch, guesses);

  // The real logits of the chosen panels and of the source's own tokens, less those that would count twice.
  const std::vector<Candidate>& panels = scratch.panels;
  std::vector<int32_t>& tokens = scratch.tokens;
  const size_t screened = panels.size() * kPanel, size = screened + (own ? own->tokens.size() : 0);
  float* logits = scratch.logits.reserve(padded(int(size)));
  tokens.resize(size);
  for (size_t i = 0; i < panels.size(); ++i) {
    const int panel = panels[i].token, next = panels[std::min(i + 1, panels.size() - 1)].token;
    output.multiply_row(kernels_, rows, row, panel, panel + 1, next, logits + i * kPanel);
    for (int j = 0; j < kPanel; ++j) {
      const int32_t token = tokens[i * kPanel + j] = panel * kPanel + j;
      if (token >= output.columns() || screen_.common_bits_[panel] >> j & 1) logits[i * kPanel + j] = kLeftOut;
    }
  }
  if (own) {
    own->weights.multiply_row(kernels_, rows, row, 0, own->weights.panels(), 0, logits + screened);
    std::copy(own->tokens.begin(), own->tokens.end(), tokens.begin() + screened);
    for (size_t i = screened; i < size; ++i)
      if (std::binary_search(tokens.begin(), tokens.begin() + screened, tokens[i])) logits[i] = kLeftOut;
  }

  const Shortlist& common = screen_.common_;
  const float* common_logits = common_.data() + size_t(row) * padded(common.weights.columns());
  scratch.best.assign(answer.count, {-kInfinity, 0});
  const auto consider = [&](const float* logits, const std::vector<int32_t>& tokens) {
    return keep_best(kernels_, logits, int(tokens.size()), scratch.best.data(), answer.count,
                     [&](int i) { return tokens[i]; });
  };
  ExpSum sums[3] = {consider(common_logits, common.tokens), consider(logits, tokens),
                    kernels_.exp_sum(guesses, output.panels())};
  sums[2].sum *= screen_.rest_weight_;
  answer.write(scratch.best.data(), merged(sums, 3));
}

}  // namespace zhuyi
