#include "stepper.h"

#include <algorithm>

#ifdef _WIN32
#include <process.h>
#else
#include <unistd.h>
#endif

namespace zhuyi {
namespace {

// With this many rows each, threads take their own rows through all layers and meet once a step.
// With fewer, reading the weights is the main cost, and they split each product instead.
constexpr size_t kRowsPerThread = 12;
// Rows that pass through the layers together: enough to pay for reading the weights, and few
// enough to stay in the cache.
constexpr int kRowsPerPass = 192;

void check_ids(const int32_t* ids, size_t count, const Matrix& embedding) {
  require(std::all_of(ids, ids + count, [&](int32_t id) { return id >= 0 && id < embedding.columns(); }),
          "a token id is outside the vocabulary");
}

}  // namespace

Engine::Engine(std::shared_ptr<Model> model, const Kernels& kernels, int threads)
    : model_(std::move(model)), kernels_(kernels), threads_(threads), pool_(new Pool(threads)), process_(getpid()) {}

// A forked process has the pool's memory but not its threads, so it can neither use nor join them.
Engine::~Engine() {
  if (process_ != getpid()) pool_.release();
}

Pool& Engine::pool() {
  if (process_ != getpid()) {
    pool_.release();
    pool_.reset(new Pool(threads_));
    process_ = getpid();
  }
  return *pool_;
}

Stepper::Stepper(Engine& engine, std::shared_ptr<Screen> screen)
    : model_(engine.model()), screen_(std::move(screen)), pool_(engine.pool()) {
  require(!screen_ || screen_->is_for(model_), "the screen is for another model");
  workers_.reserve(pool_.threads());
  for (int i = 0; i < pool_.threads(); ++i) {
    Worker& worker = workers_.emplace_back(model_, engine.kernels(), pool_);
    if (screen_) worker.screened.emplace(*screen_, engine.kernels(), pool_);
  }
}

int Stepper::parts(size_t rows) const { return rows >= kRowsPerThread * pool_.threads() ? pool_.threads() : 1; }

size_t Stepper::decoder_width() const { return model_.decoder.layers.size() * model_.shape.entry_width(); }

// Calls work(worker, first, last) for runs of whole sentences, on as many threads as is worth it.
template <class Work>
void Stepper::in_passes(const Sentences& sentences, const Work& work) {
  std::vector<size_t> starts = {0};
  for (const std::vector<int32_t>& sentence : sentences) starts.push_back(starts.back() + sentence.size());
  const size_t total = starts.back();
  const int count = sentences.size() >= 2 * workers_.size() ? parts(total) : 1;
  auto boundary = [&](int part) {
    return int(std::lower_bound(starts.begin(), starts.end(), total * part / count) - starts.begin());
  };
  pool_.run(count, [&](int part) {
    const int end = boundary(part + 1);
    for (int first = boundary(part), last; first < end; first = last) {
      for (last = first + 1; last < end && starts[last + 1] - starts[first] <= kRowsPerPass;) ++last;
      work(workers_[part], first, last);
    }
  });
}

void Stepper::admit(const Sentences& sources, const Sentences& wanted) {
  std::lock_guard<std::mutex> lock(mutex_);
  const std::vector<Row> rows = encode_all(sources);
  for (size_t i = 0; screen_ && i < rows.size(); ++i)
    rows[i].source->shortlist = screen_->own(sources[i], i < wanted.size() ? wanted[i] : std::vector<int32_t>());
  rows_.insert(rows_.end(), rows.begin(), rows.end());
}

std::vector<Row> Stepper::encode_all(const Sentences& sources) {
  std::vector<Row> rows;
  for (const std::vector<int32_t>& source : sources) {
    require(!source.empty() && source.size() <= size_t(model_.shape.max_length), "a source is empty or too long");
    check_ids(source.data(), source.size(), *model_.encoder.embedding);
    rows.push_back({std::make_shared<Source>(int(source.size()), model_), nullptr, 0});
  }
  in_passes(sources,
            [&](Worker& worker, int first, int last) { encode(worker, &sources[first], &rows[first], last - first); });
  return rows;
}

void Stepper::encode(Worker& worker, const std::vector<int32_t>* sources, const Row* rows, int count) {
  worker.tokens.clear();
  for (int i = 0; i < count; ++i)
    for (int position = 0; position < int(sources[i].size()); ++position)
      worker.tokens.push_back({sources[i][position], position, rows[i].source.get()});
  worker.pass.encode(worker.tokens.data(), int(worker.tokens.size()));
}

void Stepper::attention_weights(const Sentences& sources, const Sentences& targets, int layer, float* const* weights) {
  std::lock_guard<std::mutex> lock(mutex_);
  require(layer >= 0 && size_t(layer) < model_.decoder.layers.size(), "the decoder has no such layer");
  for (const std::vector<int32_t>& target : targets) {
    require(!target.empty() && target.size() <= size_t(model_.shape.max_length), "a target is empty or too long");
    check_ids(target.data(), target.size(), *model_.decoder.embedding);
  }
  const std::vector<Row> rows = encode_all(sources);
  in_passes(targets, [&](Worker& worker, int first, int last) {
    size_t total = 0, at = 0;
    for (int i = first; i < last; ++i) total += targets[i].size();
    const size_t width = spaced(decoder_width());
    uint16_t* entry = worker.entries.reserve(total * width);
    worker.views.resize(total);
    worker.tokens.clear();
    for (int i = first; i < last; at += targets[i++].size())
      for (int position = 0; position < int(targets[i].size()); ++position, entry += width) {
        worker.views[at + position] = entry;
        const Past past{&worker.views[at], position + 1};  // the causal mask
        worker.tokens.push_back({targets[i][position], position, rows[i].source.get(), entry, past,
                                 weights[i] + position * sources[i].size()});
      }
    worker.pass.attention_weights(worker.tokens.data(), int(worker.tokens.size()), layer);
  });
}

void Stepper::step(const std::vector<int32_t>& tokens, const std::vector<int32_t>& parents, const Answer& answer) {
  std::lock_guard<std::mutex> lock(mutex_);
  require(tokens.size() == parents.size(), "each token needs one parent");
  check_ids(tokens.data(), tokens.size(), *model_.decoder.embedding);
  if (answer.given) check_ids(answer.given, tokens.size(), *model_.output);
  std::vector<Row> rows;
  rows.reserve(parents.size());
  for (int32_t parent : parents) {
    require(parent >= 0 && size_t(parent) < rows_.size(), "a parent is not one of the rows");
    require(rows_[parent].length < model_.shape.max_length, "an output is too long");
    rows.push_back(rows_[parent]);
  }
  // The old rows go first, so that the new entries can take their memory.
  rows_.clear();
  for (Row& row : rows) {
    row.last = std::make_shared<Output>(std::move(row.last), decoder_width());
    ++row.length;
  }
  pool_.split(int(rows.size()), parts(rows.size()), [&](int part, int first, int last) {
    const int passes = (last - first + kRowsPerPass - 1) / kRowsPerPass;
    for (int pass = passes; pass > 0; --pass) {
      const int count = (last - first) / pass;
      decode(workers_[part], &tokens[first], &rows[first], count, answer.from_row(first));
      first += count;
    }
  });
  rows_ = std::move(rows);
}

void Stepper::decode(Worker& worker, const int32_t* tokens, const Row* rows, int count, const Answer& answer) {
  size_t total = 0;
  for (int i = 0; i < count; ++i) total += rows[i].length;
  worker.views.resize(total);
  worker.tokens.clear();
  const uint16_t** view = worker.views.data();
  for (int i = 0; i < count; view += rows[i++].length) {
    const Row& row = rows[i];
    int position = row.length;
    for (const Output* output = row.last.get(); output; output = output->before.get())
      view[--position] = output->entry.get();
    worker.tokens.push_back({tokens[i], row.length - 1, row.source.get(), row.last->entry.get(), {view, row.length}});
  }
  const QuantizedRows& states = worker.pass.decode(worker.tokens.data(), count);
  for (int i = 0; answer.states && i < count; ++i) states.read(i, answer.from_row(i).states);
  if (!screen_ || answer.given) return worker.output.answer(states, answer);
  worker.shortlists.clear();
  for (int i = 0; i < count; ++i) worker.shortlists.push_back(rows[i].source->shortlist.get());
  worker.screened->answer(states, worker.shortlists.data(), answer);
}

}  // namespace zhuyi
