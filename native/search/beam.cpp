#include "beam.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

namespace zhuyi {
namespace {

constexpr double kNever = -std::numeric_limits<double>::infinity();

bool has(const Tokens& tokens, int32_t token) { return std::find(tokens.begin(), tokens.end(), token) != tokens.end(); }

}  // namespace

Beam::Beam(Request request, int32_t row, const SpecialTokens& special, const SearchOptions& options)
    : special_(&special),
      options_(&options),
      key_(request.key),
      source_length_(request.source.size()),
      opening_(std::move(request.opening)),
      length_(-int(opening_.size())),
      cap_(request.max_length),
      biased_(!request.biases.empty()),
      hopeless_(kNever),
      to_beat_(kNever) {
  require(opening_.size() <= 1, "an output opens with at most one token");
  if (request.constraints) constrained_.emplace(std::move(*request.constraints), cap_, special.end);
  live_.push_back({special.start, row, 0, -1, 0, true, BiasTracker(request.biases)});
}

double Beam::penalty(int length) const { return std::pow((5 + length) / 6.0, options_->length_penalty); }

int Beam::candidates() const {
  const bool silent = std::any_of(live_.begin(), live_.end(), [](const Live& live) { return live.silent; });
  return std::max({options_->beam + silent, biased_ ? kBiasCandidates : 0, constrained_ ? kConstrainedCandidates : 0});
}

// Pruning drops whatever is further behind the row's best token, unless a ban or a bonus changes their order.
float Beam::margin(const Live& live) const {
  return live.silent || biased_ || constrained_ ? kInfinity : float(options_->margin) + 0.01f;
}

std::vector<Choice> Beam::choose(const Answer& answer) {
  if (length_ < 0) {
    std::fill_n(answer.log_probs, answer.count, -kInfinity);
    answer.tokens[0] = opening_[0], answer.log_probs[0] = 0;
  }
  std::vector<double> totals(live_.size() * answer.count);
  for (size_t row = 0, at = 0; row < live_.size(); ++row)
    for (int i = 0; i < answer.count; ++i, ++at) {
      const Live& live = live_[row];
      totals[at] = live.score + answer.log_probs[at];
      if (biased_ && i < kBiasCandidates)
        totals[at] += live.bias.bonus(answer.tokens[at], answer.log_probs[at], answer.log_probs[at - i]);
      if (live.silent && answer.tokens[at] == special_->end) totals[at] = kNever;
    }
  const size_t beam = options_->beam;
  if (constrained_) {
    std::vector<int> places;
    for (const Live& live : live_) places.push_back(live.rank);
    return constrained_->choose(places, answer.tokens, totals.data(), answer.count, beam);
  }
  std::vector<Choice> best;
  best.reserve(beam + 1);
  for (int at = 0; at < int(totals.size()); ++at) {
    if (totals[at] <= (best.size() == beam ? best.back().total : kNever)) continue;
    const auto behind = [](double total, const Choice& other) { return total > other.total; };
    best.insert(std::upper_bound(best.begin(), best.end(), totals[at], behind),
                {at / answer.count, at % answer.count, totals[at]});
    if (best.size() > beam) best.pop_back();
  }
  return best;
}

void Beam::advance(const Answer& answer, int32_t row) {
  const std::vector<Choice> chosen = choose(answer);
  ++length_;
  const double floor = chosen.empty() ? kNever : std::max(chosen[0].total - options_->margin, hopeless_);
  const auto token_of = [&](const Choice& choice) { return answer.tokens[choice.row * answer.count + choice.column]; };
  std::vector<Live> next;
  next.reserve(chosen.size());
  for (int rank = 0; rank < int(chosen.size()); ++rank) {
    const auto [parent, column, total] = chosen[rank];
    if (total <= floor) continue;
    const Live& before = live_[parent];
    const int32_t token = token_of(chosen[rank]);
    const Choice& first =
        *std::find_if(chosen.begin(), chosen.end(), [&](const Choice& c) { return token_of(c) == token; });
    if (total <= first.total - options_->same_token_margin) continue;
    const float log_prob = answer.log_probs[parent * answer.count + column];
    if (token == special_->end || length_ == cap_) {
      end(before.written, token, log_prob, total);
      continue;
    }
    if (length_ > 0) history_.push_back({before.written, token, log_prob});
    const bool silent = before.silent && (has(special_->blanks, token) || has(opening_, token));
    next.push_back({token, row + parent, rank, int(history_.size()) - 1, total, silent, before.bias});
    next.back().bias.advance(token);
  }
  next.erase(std::remove_if(next.begin(), next.end(), [&](const Live& live) { return live.score <= hopeless_; }),
             next.end());
  const double to_beat = to_beat_ == kNever ? kNever : to_beat_ * penalty(length_);
  if (std::none_of(next.begin(), next.end(), [&](const Live& live) { return live.score > to_beat; })) next.clear();
  live_ = std::move(next);
}

void Beam::end(int before, int32_t token, float log_prob, double total) {
  const size_t n_best = options_->n_best;
  const double score = total / penalty(length_);
  ++ended_;
  if (best_.size() < n_best || score > best_.back().score) {
    Hypothesis ended{score, {token}, {log_prob}};
    for (; before >= 0; before = history_[before].before)
      ended.tokens.push_back(history_[before].token), ended.log_probs.push_back(history_[before].log_prob);
    std::reverse(ended.tokens.begin(), ended.tokens.end());
    std::reverse(ended.log_probs.begin(), ended.log_probs.end());
    const auto behind = [&](const Hypothesis& other) { return other.score < score; };
    best_.insert(std::find_if(best_.begin(), best_.end(), behind), std::move(ended));
    if (best_.size() > n_best) best_.pop_back();
  }
  if (best_.size() < n_best) return;
  const double bound = biased_ ? kNever : best_.back().score * penalty(cap_);
  hopeless_ = std::max({hopeless_, bound, total - options_->margin});
  if (ended_ >= options_->beam) to_beat_ = best_.back().score;
}

Found Beam::finish() {
  if (best_.empty() && !constrained_) throw NotFinite();
  return {key_, std::move(best_)};
}

BeamSearch::BeamSearch(Engine& engine, std::shared_ptr<Screen> screen, SpecialTokens special, SearchOptions options)
    : stepper_(engine, std::move(screen)), special_(std::move(special)), options_(options) {
  require(options.n_best >= 1 && options.n_best <= options.beam && options.beam < 4096, "the beam is out of range");
}

size_t BeamSearch::source_tokens() const {
  size_t total = 0;
  for (const Beam& beam : beams_) total += beam.source_length();
  return total;
}

void BeamSearch::admit(std::vector<Request> requests) {
  Sentences sources, wanted;
  std::vector<Beam> beams;
  for (Request& request : requests) {
    sources.push_back(request.source);
    Tokens& tokens = wanted.emplace_back();
    for (const MemoryBias& text : request.biases) tokens.insert(tokens.end(), text.tokens.begin(), text.tokens.end());
    beams.emplace_back(std::move(request), int32_t(rows_ + beams.size()), special_, options_);
  }
  stepper_.admit(sources, wanted);
  rows_ += beams.size();
  std::move(beams.begin(), beams.end(), std::back_inserter(beams_));
}

std::vector<Found> BeamSearch::step() {
  Tokens tokens, parents;
  std::vector<float> margins;
  int count = 1;
  for (const Beam& beam : beams_) {
    count = std::max(count, beam.candidates());
    for (const Beam::Live& live : beam.live())
      tokens.push_back(live.token), parents.push_back(live.parent), margins.push_back(beam.margin(live));
  }
  Tokens candidates(tokens.size() * count);
  std::vector<float> log_probs(candidates.size());
  const Answer answer{count, nullptr, candidates.data(), log_probs.data(), nullptr, 0, margins.data()};
  stepper_.step(tokens, parents, answer);
  rows_stepped_ += rows_ = tokens.size();

  int32_t row = 0;
  for (Beam& beam : beams_) {
    const int32_t first = std::exchange(row, row + int32_t(beam.live().size()));
    beam.advance(answer.from_row(first), first);
  }
  const auto done =
      std::stable_partition(beams_.begin(), beams_.end(), [](const Beam& b) { return !b.live().empty(); });
  std::vector<Beam> finished(std::make_move_iterator(done), std::make_move_iterator(beams_.end()));
  beams_.erase(done, beams_.end());
  std::vector<Found> found;
  for (Beam& beam : finished) found.push_back(beam.finish());
  return found;
}

}  // namespace zhuyi
