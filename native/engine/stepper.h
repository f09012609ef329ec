// The native side of zhuyi.search.stepper.Stepper.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "cache.h"
#include "layers.h"
#include "output_layer.h"

namespace zhuyi {

using Sentences = std::vector<std::vector<int32_t>>;

// A model with the means to run it. Any number of steppers may use one at once.
class Engine {
 public:
  Engine(std::shared_ptr<Model> model, const Kernels& kernels, int threads);
  ~Engine();
  const Model& model() const { return *model_; }
  const Kernels& kernels() const { return kernels_; }
  Pool& pool();

 private:
  std::shared_ptr<const Model> model_;
  const Kernels& kernels_;
  const int threads_;
  std::unique_ptr<Pool> pool_;
  long process_;
};

class Stepper {
 public:
  // Steps that choose tokens use the screen, if there is one. Steps that score a given token never do.
  explicit Stepper(Engine& engine, std::shared_ptr<Screen> screen = nullptr);

  const Model& model() const { return model_; }

  // Encodes the sources and adds one empty row for each after the existing rows.
  // `wanted` is empty, or has for each the tokens that must pass the screen.
  void admit(const Sentences& sources, const Sentences& wanted = {});
  // Row i becomes row parents[i] followed by tokens[i]. Rows that nobody continues are freed.
  void step(const std::vector<int32_t>& tokens, const std::vector<int32_t>& parents, const Answer& answer);
  // Feeds each source's whole target at once, and leaves the rows as they are. weights[i] is [target, source] of
  // zeros, and receives the mean of one decoder layer's cross-attention heads.
  void attention_weights(const Sentences& sources, const Sentences& targets, int layer, float* const* weights);

 private:
  struct Worker {
    Worker(const Model& model, const Kernels& kernels, Pool& pool)
        : pass(model, kernels, pool), output(*model.output, kernels, pool) {}
    Pass pass;
    OutputLayer output;
    std::optional<ScreenedLayer> screened;
    std::vector<const Shortlist*> shortlists;
    std::vector<Token> tokens;
    std::vector<const uint16_t*> views;
    Buffer<uint16_t> entries;  // of a pass over whole targets
  };

  int parts(size_t rows) const;
  size_t decoder_width() const;
  template <class Work>
  void in_passes(const Sentences& sentences, const Work& work);
  std::vector<Row> encode_all(const Sentences& sources);
  void encode(Worker& worker, const std::vector<int32_t>* sources, const Row* rows, int count);
  void decode(Worker& worker, const int32_t* tokens, const Row* rows, int count, const Answer& answer);

  const Model& model_;
  const std::shared_ptr<const Screen> screen_;
  Pool& pool_;
  std::vector<Worker> workers_;
  std::vector<Row> rows_;
  std::mutex mutex_;  // calls come without the GIL
};

}  // namespace zhuyi
