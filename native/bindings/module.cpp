// The module zhuyi._native. Its interface is written out in _native.pyi.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <cstring>

#include "../engine/stepper.h"
#include "../kernels/select.h"
#include "arrays.h"

using namespace zhuyi;
using namespace nanobind::literals;

namespace {

using Vector = std::vector<float>;
using Bytes = Input<uint8_t, 1>;

// zhuyi.store.checksums.word_sum, for the little-endian CPUs that the engine runs on.
uint64_t word_sum(Bytes bytes) {
  nb::gil_scoped_release unlocked;
  const size_t whole = bytes.size() / 8 * 8;
  const uint8_t* const data = bytes.data();
  uint64_t sum = 0, word = 0;
  for (size_t i = 0; i < whole; i += 8, sum += word) std::memcpy(&word, data + i, 8);
  for (size_t i = whole; i < bytes.size(); ++i) sum += uint64_t(data[i]) << 8 * (i - whole);
  return sum;
}

int column_count(size_t count) {
  require(count <= INT32_MAX, "too many columns");
  return int(count);
}

// Returns up to `count` columns of a matrix as floats, undoing `fill`.
Result<float> read(const Matrix& matrix, int first, int count) {
  require(first >= 0 && first < matrix.columns() && count >= 0, "those are not the matrix's columns");
  const size_t columns = std::min(count, matrix.columns() - first), depth = matrix.depth();
  auto weights = zeros<float>({columns, depth});
  std::vector<float> ones(depth, 1), column(padded(matrix.depth()));
  for (size_t i = 0; i < columns; ++i) {
    matrix.read_column(first + int(i), ones.data(), column.data());
    std::copy_n(column.data(), depth, weights.data() + i * depth);
  }
  return weights;
}

void bind_model(nb::module_& m) {
  nb::class_<Arena>(m, "Arena").def(nb::init<size_t>(), "size"_a);

  nb::class_<Matrix>(m, "Matrix")
      .def(nb::init<int, int, std::shared_ptr<Arena>>(), "columns"_a, "depth"_a, "arena"_a = nb::none())
      .def("fill",
           [](Matrix& self, int first, Input<float, 2> weights) {
             require(weights.shape(1) == size_t(self.depth()), "the weights do not fit the matrix");
             nb::gil_scoped_release unlocked;
             self.fill(first, column_count(weights.shape(0)), weights.data());
           })
      .def("read", read)
      .def("load",
           [](Matrix& self, int first, Bytes bytes, Stored type, const Vector& by_column, const Vector& by_input) {
             nb::gil_scoped_release unlocked;
             self.load(first, bytes.data(), bytes.size(), type, by_column, by_input);
           })
      .def_prop_ro("bias", [](const Matrix& self) { return Vector(self.bias(), self.bias() + self.columns()); })
      .def("set_bias", [](Matrix& self, int first, const Vector& bias) {
        self.set_bias(first, column_count(bias.size()), bias.data());
      });

  nb::enum_<Stored>(m, "Stored")
      .value("F32", Stored::kFloat32)
      .value("F16", Stored::kFloat16)
      .value("I8", Stored::kInt8);

  nb::class_<Norm>(m, "Norm").def(nb::init<Vector, Vector, float>(), "gain"_a, "bias"_a, "epsilon"_a);

  nb::class_<Sublayer>(m, "Sublayer")
      .def(nb::init<Norm, MatrixPtr, MatrixPtr, MatrixPtr>(), "norm"_a, "first"_a, "last"_a.none(),
           "memory"_a = nb::none());

  nb::class_<Layer>(m, "Layer")
      .def(nb::init<Sublayer, std::optional<Sublayer>, Sublayer>(), "self_attention"_a, "cross_attention"_a.none(),
           "feed_forward"_a);

  nb::class_<Stack>(m, "Stack")
      .def(nb::init<MatrixPtr, Vector, std::vector<Layer>, std::optional<Norm>, Vector>(), "embedding"_a,
           "embedding_scales"_a, "layers"_a, "final_norm"_a.none(), "distance_bias"_a);

  nb::class_<Sinusoids>(m, "Sinusoids")
      .def(nb::init<std::vector<double>, int, bool>(), "timescales"_a, "first"_a, "interleaved"_a);

  nb::enum_<Activation>(m, "Activation")
      .value("relu", Activation::kRelu)
      .value("swish", Activation::kSwish)
      .value("gelu", Activation::kGelu)
      .value("gelu_tanh", Activation::kGeluTanh);

  nb::class_<Shape>(m, "Shape")
      .def(nb::init<int, int, int, int, int, bool, Activation, bool>(), "d_model"_a, "heads"_a, "d_k"_a, "d_v"_a,
           "max_length"_a, "norm_first"_a, "activation"_a, "gated"_a = false);

  nb::class_<Model>(m, "Model")
      .def(nb::init<Shape, Stack, Stack, MatrixPtr, std::optional<Sinusoids>>(), "shape"_a, "encoder"_a, "decoder"_a,
           "output"_a, "sinusoids"_a.none())
      .def_ro("output", &Model::output);
}

using Ids = Input<int32_t, 1>;

std::pair<Result<int32_t>, Result<float>> step(Stepper& stepper, Ids tokens, Ids parents, int count,
                                               const int32_t* given, float* states = nullptr) {
  require(count >= 1 && count <= 4096, "a step gives from 1 to 4096 candidates");
  require(tokens.size() <= 1 << 20, "a step takes at most 1,048,576 rows");
  auto best = zeros<int32_t>({tokens.size(), size_t(count)});
  auto log_probs = zeros<float>({tokens.size(), size_t(count)});
  const auto token_copy = copy_of(tokens), parent_copy = copy_of(parents);
  {
    nb::gil_scoped_release unlocked;
    stepper.step(token_copy, parent_copy,
                 {count, given, best.data(), log_probs.data(), states, stepper.model().shape.d_model});
  }
  return {best, log_probs};
}

std::vector<Result<float>> attention_weights(Stepper& stepper, const Sentences& sources, const Sentences& targets,
                                             int layer) {
  require(sources.size() == targets.size(), "each source needs one target");
  std::vector<Result<float>> weights;
  std::vector<float*> places;
  for (size_t i = 0; i < sources.size(); ++i)
    places.push_back(weights.emplace_back(zeros<float>({targets[i].size(), sources[i].size()})).data());
  {
    nb::gil_scoped_release unlocked;
    stepper.attention_weights(sources, targets, layer, places.data());
  }
  return weights;
}

void bind_stepper(nb::module_& m) {
  nb::class_<Engine>(m, "Engine")
      .def(
          "__init__",
          [](Engine* self, std::shared_ptr<Model> model, const std::string& kernels, int threads) {
            new (self) Engine(std::move(model), find_kernels(kernels), threads);
          },
          "model"_a, "kernels"_a, "threads"_a);

  nb::class_<Screen>(m, "Screen")
      .def(nb::init<const Model&, MatrixPtr, MatrixPtr, std::vector<int32_t>, bool, int, float, float>(), "model"_a,
           "down"_a, "up"_a, "common"_a, "copies"_a, "panels"_a, "reach"_a, "rest_weight"_a);

  nb::class_<Stepper>(m, "Stepper")
      .def(nb::init<Engine&, std::shared_ptr<Screen>>(), "engine"_a, "screen"_a = nb::none(), nb::keep_alive<1, 2>())
      .def(
          "admit", [](Stepper& self, const Sentences& sources) { self.admit(sources); },
          nb::call_guard<nb::gil_scoped_release>())
      .def("observe",
           [](Stepper& self, Ids tokens, Ids parents, int count) {
             auto states = zeros<float>({tokens.size(), size_t(self.model().shape.d_model)});
             auto [best, log_probs] = step(self, tokens, parents, count, nullptr, states.data());
             return std::tuple(best, log_probs, states);
           })
      .def("attention_weights", attention_weights)
      .def("step", [](Stepper& self, Ids tokens, Ids parents,
                      int count) { return step(self, tokens, parents, count, nullptr); })
      .def("score", [](Stepper& self, Ids tokens, Ids parents, Ids following) {
        require(following.size() == tokens.size(), "each token needs one token to follow it");
        return step(self, tokens, parents, 1, copy_of(following).data()).second;
      });
}

}  // namespace

NB_MODULE(_native, m) {
  // Daemon threads may still hold a translator when Python exits.
  nb::set_leak_warnings(false);
  nb::register_exception_translator([](const std::exception_ptr& thrown, void*) {
    try {
      std::rethrow_exception(thrown);
    } catch (const NotFinite&) {
      PyErr_SetNone(nb::module_::import_("zhuyi.errors").attr("NotFiniteError").ptr());
    } catch (const std::invalid_argument& error) {
      PyErr_SetString(nb::module_::import_("zhuyi.errors").attr("ZhuyiError").ptr(), error.what());
    }
  });
  m.def("supported_kernels", [] {
    std::vector<std::string> names;
    for (const Kernels* kernels : supported_kernels()) names.push_back(kernels->name);
    return names;
  });
  m.def("word_sum", word_sum);
  bind_model(m);
  bind_stepper(m);
  bind_search(m);
  bind_kernels(m);
  bind_training(m);
}
