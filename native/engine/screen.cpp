#include "screen.h"

#include <algorithm>
#include <cmath>

namespace zhuyi {
namespace {

constexpr float kLeftOut = -1e30f;
constexpr float kStruck = -3e38f;  // the guess of a panel that has its real logits
constexpr float kWidestGap = 64;   // nats between the best guess and another that is chosen
constexpr int kHalvings = 7;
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
      mask_(padded(output_->columns()), kLeftOut),
      copies_(copies),
      panels_(panels),
      rest_weight_(rest_weight) {
  require(down_ && up_ && down_->depth() == output_->depth() && up_->depth() == down_->columns() &&
              up_->columns() == blocks_of(*output_) * kLogitBlock,
          "the screen does not fit the model");
  require(panels >= 1 && padded(panels) <= output_->panels() && rest_weight >= 0,
          "the screen's settings are out of range");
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

// Chooses about as many panels as are wanted, in order, by bisecting for a floor on their estimated logits.
int ScreenedLayer::choose_panels(Scratch& scratch, const float* guesses) const {
  const int count = screen_.output_->panels(), wanted = screen_.panels_;
  // The worst of any `wanted` guesses is a first floor. Each is the best of a group, so that it is a high one.
  const int stripes = padded(wanted) / kPanel, height = count / kPanel / stripes;
  float* values = scratch.guesses.reserve(padded(count));
  for (int i = 0; i < stripes; ++i) kernels_.column_maxima(guesses + i * height * kPanel, height, values + i * kPanel);
  float low = values[0], high = values[0];
  for (int i = 0; i < stripes * kPanel; ++i) low = std::min(low, values[i]), high = std::max(high, values[i]);
  if (!std::isfinite(high)) throw NotFinite();
  low = std::nextafter(std::max(low, high - kWidestGap), -kInfinity);

  int32_t* panels = scratch.panels.reserve(padded(count));
  const int listed = kernels_.list_above(guesses, count, low, panels);
  for (int i = 0; i < listed; ++i) values[i] = guesses[panels[i]];
  for (int halving = 0; halving < kHalvings; ++halving) {
    const float middle = (low + high) / 2;
    int above = 0;
    for (int i = 0; i < listed; ++i) above += values[i] > middle;
    low = above >= wanted ? middle : low, high = above >= wanted ? high : middle;
  }
  int chosen = 0;
  for (int i = 0; i < listed; ++i) panels[chosen] = panels[i], chosen += values[i] > low;
  return chosen;
}

void ScreenedLayer::answer_row(Scratch& scratch, const QuantizedRows& rows, int row, const Shortlist* own,
                               const Answer& answer) {
  float* guesses = guesses_.data() + row * guess_count();
  const int chosen = choose_panels(scratch, guesses), screened = chosen * kPanel;
  const int32_t* panels = scratch.panels.data();

  // The real logits of the chosen panels and of the source's own tokens, less those that would count twice.
  const int size = screened + (own ? own->weights.columns() : 0);
  float* logits = scratch.logits.reserve(padded(size));
  for (int i = 0; i < chosen; ++i) {
    const int panel = panels[i], next = panels[std::min(i + 1, chosen - 1)];
    screen_.output_->multiply_row(kernels_, rows, row, panel, panel + 1, next, logits + i * kPanel);
    const float* mask = &screen_.mask_[panel * kPanel];
    for (int j = 0; j < kPanel; ++j) logits[i * kPanel + j] += mask[j];
    guesses[panel] = kStruck;
  }
  if (own) own->weights.multiply_row(kernels_, rows, row, 0, own->weights.panels(), 0, logits + screened);
  for (int i = screened; i < size; ++i)
    if (guesses[own->tokens[i - screened] / kPanel] == kStruck) logits[i] = kLeftOut;

  const Shortlist& common = screen_.common_;
  scratch.best.assign(answer.count, {-kInfinity, 0});
  Candidate* best = scratch.best.data();
  ExpSum sums[3] = {kernels_.exp_sum(guesses, screen_.output_->panels())};
  sums[0].sum *= screen_.rest_weight_;
  sums[1] = keep_best(kernels_, common_.data() + size_t(row) * padded(common.weights.columns()),
                      common.weights.columns(), best, answer.count, [&](int i) { return common.tokens[i]; });
  sums[2] = keep_best(kernels_, logits, size, best, answer.count, [&](int i) {
    return i < screened ? std::min(panels[i / kPanel] * kPanel + i % kPanel, screen_.output_->columns() - 1)
                        : own->tokens[i - screened];
  });
  answer.write(best, merged(sums, 3));
}

}  // namespace zhuyi
