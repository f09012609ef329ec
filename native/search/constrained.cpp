#include "constrained.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "../engine/support.h"

namespace zhuyi {
namespace {

constexpr int kOrdinary = 4;

bool has_any(const std::string& piece, const std::bitset<256>& bytes) {
  return std::any_of(piece.begin(), piece.end(), [&](unsigned char byte) { return bytes[byte]; });
}

int occurrences(const std::string& text, const std::string& in, size_t from) {
  int count = 0;
  for (; (from = in.find(text, from)) != std::string::npos; from += text.size()) ++count;
  return count;
}

}  // namespace

ConstrainedBeam::ConstrainedBeam(Constraints constraints, int cap, int32_t end)
    : constraints_(std::move(constraints)), cap_(cap), end_(end) {
  const size_t count = constraints_.phrases.size();
  for (const Phrase& phrase : constraints_.phrases) {
    require(!phrase.text.empty() && phrase.text.size() <= 1 << 12 && phrase.least >= 0 && phrase.least <= 1 << 8,
            "a phrase is empty or too long");
    for (int other : phrase.after) require(other >= 0 && size_t(other) < count, "a phrase follows one that is none");
    for (size_t size = 0; size < phrase.text.size(); ++size) beginnings_.insert(phrase.text.substr(0, size));
    first_bytes_.set(static_cast<unsigned char>(phrase.text[0]));
    if (phrase.least)
      for (unsigned char byte : phrase.text) required_bytes_.set(byte);
    goal_ += int(phrase.text.size()) * phrase.least;
  }
  paths_.push_back({{std::vector<int>(count), "", 0}, {}});
}

std::vector<Choice> ConstrainedBeam::choose(const std::vector<int>& places, const int32_t* tokens, const double* totals,
                                            size_t stride, size_t beam) {
  std::vector<Option> options;
  for (size_t row = 0; row < places.size(); ++row) {
    const Path& path = paths_[places[row]];
    const Tokens banned = forbidden(path);
    const bool last = int(path.tokens.size()) + 1 == cap_;
    const int done = path.progress.done;
    for (int i = 0, ordinary = 0; i < kConstrainedCandidates; ++i) {
      const int32_t token = tokens[row * stride + i];
      const std::string& piece = constraints_.spellings.of->at(token);
      if (ordinary == kOrdinary && done == goal_) break;
      if (ordinary == kOrdinary && !has_any(piece, required_bytes_)) continue;
      std::optional<Progress> progress = after(path.progress, piece);
      if (!progress || (progress->done <= done && ordinary == kOrdinary)) continue;
      const double total = totals[row * stride + i];
      if (std::count(banned.begin(), banned.end(), token) || std::isinf(total)) continue;
      ordinary += progress->done <= done;
      if (!last || progress->done == goal_) options.push_back({{int(row), i, total}, std::move(*progress)});
    }
  }
  std::vector<Choice> chosen;
  std::vector<Path> paths;
  for (Option& option : interleave_banks(std::move(options))) {
    if (chosen.size() == beam) break;
    const Choice choice = chosen.emplace_back(option.choice);
    paths.push_back({std::move(option.progress), paths_[places[choice.row]].tokens});
    paths.back().tokens.push_back(tokens[choice.row * stride + choice.column]);
  }
  paths_ = std::move(paths);
  return chosen;
}

Tokens ConstrainedBeam::forbidden(const Path& path) const {
  const Tokens& tokens = path.tokens;
  const size_t n = tokens.size();
  Tokens banned, followers;
  if (path.progress.done != goal_ || int(n) < constraints_.min_length) banned.push_back(end_);
  for (size_t i = 0; constraints_.max_repeats && i + 2 < n; ++i)
    if (tokens[i] == tokens[n - 2] && tokens[i + 1] == tokens[n - 1]) followers.push_back(tokens[i + 2]);
  for (int32_t token : followers)
    if (std::count(followers.begin(), followers.end(), token) >= *constraints_.max_repeats) banned.push_back(token);
  return banned;
}

std::optional<ConstrainedBeam::Progress> ConstrainedBeam::after(Progress progress, const std::string& piece) const {
  if (progress.tail.empty() && !has_any(piece, first_bytes_)) return progress;
  const std::vector<Phrase>& phrases = constraints_.phrases;
  const std::string written = progress.tail + piece;
  std::vector<int>& counts = progress.counts;
  for (size_t i = 0; i < phrases.size(); ++i) {
    const Phrase& phrase = phrases[i];
    const size_t from = progress.tail.size() + 1 - std::min(phrase.text.size(), progress.tail.size() + 1);
    if (const int added = occurrences(phrase.text, written, from)) {
      counts[i] += added;
      if (phrase.most && counts[i] > *phrase.most) return std::nullopt;
      for (int other : phrase.after)
        if (!counts[other]) return std::nullopt;
    }
  }
  size_t start = 0;
  while (start < written.size() && !beginnings_.count(written.substr(start))) ++start;
  const std::string& tail = progress.tail = written.substr(start);
  int done = 0, begun = 0;
  for (size_t i = 0; i < phrases.size(); ++i) {
    done += int(phrases[i].text.size()) * std::min(counts[i], phrases[i].least);
    if (counts[i] < phrases[i].least && phrases[i].text.compare(0, tail.size(), tail) == 0) begun = int(tail.size());
  }
  progress.done = done + begun;
  return progress;
}

std::vector<ConstrainedBeam::Option> ConstrainedBeam::interleave_banks(std::vector<Option> options) {
  const auto likelier = [](const Option& a, const Option& b) { return a.choice.total > b.choice.total; };
  const size_t count = options.size();
  std::stable_sort(options.begin(), options.end(), likelier);
  std::map<int, std::vector<Option>, std::greater<int>> banks;
  for (Option& option : options) banks[option.progress.done].push_back(std::move(option));
  std::vector<Option> in_turn;
  for (size_t turn = 0; in_turn.size() < count; ++turn)
    for (auto& [done, bank] : banks)
      if (turn < bank.size()) in_turn.push_back(std::move(bank[turn]));
  if (count) {
    const auto likeliest = std::min_element(in_turn.begin(), in_turn.end(), likelier);
    std::rotate(in_turn.begin(), likeliest, likeliest + 1);
  }
  return in_turn;
}

}  // namespace zhuyi
