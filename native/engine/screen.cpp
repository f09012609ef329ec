#include "screen.h"

#include <algorithm>
#include <cmath>

namespace zhuyi {
namespace {

constexpr float kLeftOut = -1e30f;
constexpr int kHalvings = 7;
constexpr int kBlock = kPanel * kPanel;  // tokens of `up`

std::vector<int32_t> in_order(std::vector<int32_t> tokens) {
  std::sort(tokens.begin(), tokens.end());
  tokens.erase(std::unique(tokens.begin(), tokens.end()), tokens.end());
  return tokens;
}

}  // namespace

Shortlist::Shortlist(const Matrix& output, std::vector<int32_t> given)
    : tokens(in_order(std::move(given))), weights(output.gathered(tokens)) {}

Screen::Screen(const Model& model, MatrixPtr down, MatrixPtr up, std::vector<int32_t> common, bool copies, int panels,
               float reach, float rest_weight)
    : output_(model.output),
      down_(std::move(down)),
      up_(std::move(up)),
      common_(*output_, std::move(common)),
      mask_(padded(output_->columns()), kLeftOut),
      copies_(copies),
      panels_(panels),
      reach_(reach),
      rest_weight_(rest_weight) {
  require(down_ && up_ && down_->depth() == output_->depth() && up_->depth() == down_->columns() &&
              up_->columns() == padded(output_->panels()) * kPanel,
          "the screen does not fit the model");
  require(panels >= 1 && reach > 0 && rest_weight >= 0, "the screen's settings are out of range");
  std::fill_n(mask_.begin(), output_->columns(), 0.0f);
  for (int32_t token : common_.tokens) mask_[token] = kLeftOut;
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
  const int blocks = up.columns() / kBlock, parts = pool_.parts(blocks, count * kBlock * up.depth());
  pool_.split(blocks, parts, [&](int part, int first, int last) {
    up.multiply(kernels_, reduced_, first * kPanel, last * kPanel, guesses_.data() + first * kPanel, guess_count(),
                Finish::kMaxima);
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

// Lists, in order, the panels whose guesses are near the best guess or the best real logit.
int ScreenedLayer::choose_panels(Scratch& scratch, const float* guesses, float best) const {
  const int count = screen_.output_->panels(), most = screen_.panels_;
  int32_t* panels = scratch.panels.reserve(padded(count));
  float low = best - screen_.reach_, high = best;
  const int listed = kernels_.list_above(guesses, count, low, panels);
  if (listed <= most) return listed;

  // Bisection finds a higher floor, which about `most` of them pass.
  float* values = scratch.guesses.reserve(listed);
  for (int i = 0; i < listed; ++i) values[i] = guesses[panels[i]];
  for (int halving = 0; halving < kHalvings; ++halving) {
    const float middle = (low + high) / 2;
    int above = 0;
    for (int i = 0; i < listed; ++i) above += values[i] > middle;
    low = above >= most ? middle : low, high = above >= most ? high : middle;
  }
  int chosen = 0;
  for (int i = 0; i < listed; ++i) panels[chosen] = panels[i], chosen += values[i] > low;
  return chosen;
}

void ScreenedLayer::answer_row(Scratch& scratch, const QuantizedRows& rows, int row, const Shortlist* own,
                               const Answer& answer) {
  const Matrix& output = *screen_.output_;
  const Shortlist& common = screen_.common_;
  scratch.best.assign(answer.count, {-kInfinity, 0});
  Candidate* best = scratch.best.data();
  ExpSum sums[4] = {};
  int summed = 0;
  sums[summed++] = keep_best(kernels_, common_.data() + size_t(row) * padded(common.weights.columns()),
                             common.weights.columns(), best, answer, [&](int i) { return common.tokens[i]; });
  if (own) {
    float* logits = scratch.logits.reserve(padded(own->weights.columns()));
    own->weights.multiply_row(kernels_, rows, row, 0, own->weights.panels(), 0, logits);
    sums[summed++] =
        keep_best(kernels_, logits, own->weights.columns(), best, answer, [&](int i) { return own->tokens[i]; });
  }

  float* guesses = guesses_.data() + row * guess_count();
  const float top = std::max(best[0].logit, kernels_.maximum(guesses, output.panels()));
  if (!std::isfinite(top)) throw NotFinite();
  const int chosen = choose_panels(scratch, guesses, top);
  const int32_t* panels = scratch.panels.data();
  // The chosen panels get their real logits, less those that would count twice.
  float* logits = scratch.logits.reserve(chosen * kPanel);
  for (int i = 0, next_own = 0; i < chosen; ++i) {
    const int panel = panels[i], next = panels[std::min(i + 1, chosen - 1)];
    float* const real = logits + i * kPanel;
    output.multiply_row(kernels_, rows, row, panel, panel + 1, next, real);
    for (int j = 0; j < kPanel; ++j) real[j] += screen_.mask_[panel * kPanel + j];
    for (; own && next_own < int(own->tokens.size()) && own->tokens[next_own] / kPanel <= panel; ++next_own)
      if (own->tokens[next_own] / kPanel == panel) real[own->tokens[next_own] % kPanel] = kLeftOut;
    guesses[panel] = kLeftOut;
  }
  if (chosen)
    sums[summed++] = keep_best(kernels_, logits, chosen * kPanel, best, answer, [&](int i) {
      return std::min(panels[i / kPanel] * kPanel + i % kPanel, output.columns() - 1);
    });
  sums[summed] = kernels_.exp_sum(guesses, output.panels());
  sums[summed++].sum *= screen_.rest_weight_;
  answer.write(best, merged(sums, summed));
}

}  // namespace zhuyi
