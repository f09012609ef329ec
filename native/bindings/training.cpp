// zhuyi._native.TrainingKernels: checks the arrays, and lets other threads run meanwhile.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

#include "../engine/support.h"
#include "../kernels/select.h"
#include "../training/muon.h"
#include "arrays.h"

namespace zhuyi {
namespace {

using namespace nanobind::literals;
using Strided = nb::ndarray<float, nb::ndim<2>, nb::device::cpu>;
using Dense = nb::ndarray<float, nb::ndim<2>, nb::c_contig, nb::device::cpu>;
using Vector = nb::ndarray<float, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
using Lengths = Input<int32_t, 1>;
using Self = const TrainingKernels&;

void fit(bool holds) { require(holds, "the arrays' shapes do not fit"); }

template <class Array>
Rows rows_of(const Array& x, bool turned = false) {
  const size_t count = x.shape(turned), width = x.shape(!turned);
  fit(count >= 1 && width >= 1 && count * width <= INT32_MAX);
  fit((x.stride(!turned) == 1 || width == 1) && (x.stride(turned) >= int64_t(width) || count == 1));
  return {x.data(), int(count), int(width), size_t(x.stride(turned))};
}

template <class Array>
Rows rows_like(const Array& x, const Rows& other) {
  const Rows rows = rows_of(x);
  fit(rows.count == other.count && rows.width == other.width);
  return rows;
}

float* sized(const Vector& x, size_t size) {
  fit(x.size() == size);
  return x.data();
}

Factor with_scratch(const Rows& x, bool by_column, int side) {
  thread_local Buffer<int16_t> rounded[2];
  thread_local Buffer<float> scales[2];
  const size_t count = padded(by_column ? x.width : x.count) + 16;
  const size_t length = ((by_column ? x.count : x.width) + 31) / 32 * 32;
  return {x, by_column, rounded[side].reserve(count * length), scales[side].reserve(count)};
}

Factor factor(const Strided& x, int side) {
  const bool turned = x.stride(1) != 1;
  return with_scratch(rows_of(x, turned), turned != bool(side), side);
}

// Lists the precisions that these kernels have, fastest first.
std::vector<const char*> precisions(Self self) {
  if (self.multiply_bytes) return {"int8", "int16", "float32"};
  if (self.multiply) return {"bfloat16", "float32"};
  return {"float32"};
}

void multiply(Self self, Strided left, Strided right, Strided out, std::optional<Vector> bias, float beta, bool relu,
              bool coarse) {
  require(self.multiply, "this CPU has no rounded product");
  fit(left.shape(1) == right.shape(0) && out.shape(0) == left.shape(0) && out.shape(1) == right.shape(1));
  fit(left.shape(1) <= 1 << 20);  // or rounding could lengthen a vector past 32,767
  const RoundedProduct product = {
      factor(left, 0), factor(right, 1), rows_of(out), bias ? sized(*bias, out.shape(1)) : nullptr, beta, relu};
  nb::gil_scoped_release unlocked;
  (coarse && self.multiply_bytes && left.shape(1) <= kMaxBytes ? self.multiply_bytes : self.multiply)(product);
}

void muon(Self self, Dense weights, Dense gradient, Dense momentum, float gradient_factor, float momentum_factor,
          float rate, float kept, int steps) {
  require(self.multiply, "this CPU has no rounded product");
  const Rows w = rows_of(weights);
  fit(w.count <= 1 << 20 && w.width <= 1 << 20);
  nb::gil_scoped_release unlocked;
  muon_update(
      {w, rows_like(gradient, w).data, rows_like(momentum, w).data, gradient_factor, momentum_factor, rate, kept,
       steps},
      [&](const Rows& a, bool a_by_column, const Rows& b, bool b_by_column, const Rows& out) {
        self.multiply({with_scratch(a, a_by_column, 0), with_scratch(b, b_by_column, 1), out, nullptr, 0, false});
      });
}

void normalize(Self self, Dense x, Vector gain, Vector bias, float epsilon, Dense out, Vector moments) {
  const Rows in = rows_of(x);
  nb::gil_scoped_release unlocked;
  self.normalize(in, sized(gain, in.width), sized(bias, in.width), epsilon, rows_like(out, in),
                 sized(moments, 2 * x.shape(0)));
}

void normalize_back(Self self, Dense dy, Dense x, Vector moments, Vector gain, Dense dx, Vector d_gain, Vector d_bias) {
  const Rows in = rows_of(x);
  nb::gil_scoped_release unlocked;
  self.normalize_back(rows_like(dy, in), in, sized(moments, 2 * x.shape(0)), sized(gain, in.width), rows_like(dx, in),
                      sized(d_gain, in.width), sized(d_bias, in.width));
}

void drop(Self self, Dense x, std::optional<Dense> residual, float rate, uint32_t key, Dense out) {
  const Rows in = rows_of(x);
  require(rate >= 0 && rate < 1, "the rate of dropout must be from 0 to under 1");
  nb::gil_scoped_release unlocked;
  self.drop(in.data, residual ? rows_like(*residual, in).data : nullptr, x.size(), rate, key, rows_like(out, in).data);
}

void relu_back(Self self, Dense dy, Dense y) {
  nb::gil_scoped_release unlocked;
  self.relu_back(rows_like(dy, rows_of(y)).data, y.data(), y.size());
}

void add_rows(Self self, Strided x, Vector sums) {
  nb::gil_scoped_release unlocked;
  self.add_rows(rows_of(x), sized(sums, x.shape(1)));
}

// One use of attention: what the forward pass leaves for the backward one.
class Attended {
 public:
  Attended(Self kernels, Strided query, Strided key, Strided value, Lengths query_lengths, Lengths key_lengths,
           int heads, bool causal, Strided out)
      : kernels_(kernels), arrays_{query, key, value}, lengths_{copy_of(query_lengths), copy_of(key_lengths)} {
    fit(heads >= 1 && heads <= 256 && query.shape(1) % (8 * heads) == 0 && value.shape(1) % (8 * heads) == 0);
    fit(key.shape(1) == query.shape(1) && key.shape(0) == value.shape(0) && lengths_[0].size() == lengths_[1].size());
    size_t queries = 0, keys = 0, weights = 0;
    for (size_t s = 0; s < lengths_[0].size(); ++s) {
      const int32_t q = lengths_[0][s], k = lengths_[1][s];
      fit(q >= 1 && k >= 1 && k <= kMaxKeys && (!causal || q == k));
      queries += q, keys += k, weights += size_t(heads) * q * ((k + 7) / 8 * 8);
    }
    fit(queries == query.shape(0) && keys == key.shape(0));
    a_ = {rows_of(query),          rows_of(key), rows_of(value), lengths_[0].data(),       lengths_[1].data(),
          int(lengths_[0].size()), heads,        causal,         weights_.reserve(weights)};
    nb::gil_scoped_release unlocked;
    kernels_.attend(a_, like_output(out));
  }

  void back(Strided d_out, Strided d_query, Strided d_key, Strided d_value) {
    nb::gil_scoped_release unlocked;
    kernels_.attend_back(a_, like_output(d_out), rows_like(d_query, a_.query), rows_like(d_key, a_.key),
                         rows_like(d_value, a_.value));
  }

 private:
  Rows like_output(const Strided& x) const { return rows_like(x, {nullptr, a_.query.count, a_.value.width, 0}); }

  const TrainingKernels kernels_;
  const Strided arrays_[3];
  const std::vector<int32_t> lengths_[2];
  Buffer<float> weights_;
  PackedAttention a_;
};

double cross_entropy(Self self, Dense logits, Lengths labels, float smoothing, float scale) {
  const Rows rows = rows_of(logits);
  const std::vector<int32_t> wanted = copy_of(labels);
  fit(wanted.size() == logits.shape(0));
  for (int32_t label : wanted) require(label >= 0 && label < rows.width, "a label is outside the vocabulary");
  nb::gil_scoped_release unlocked;
  return self.cross_entropy({rows, wanted.data(), smoothing, scale});
}

// A converted copy would take the results in place of the caller's array.
auto own(const char* name) { return nb::arg(name).noconvert(); }

}  // namespace

void bind_training(nb::module_& module) {
  nb::class_<TrainingKernels>(module, "TrainingKernels")
      .def_ro("name", &TrainingKernels::name)
      .def_prop_ro("precisions", precisions)
      .def("multiply", multiply, "left"_a, "right"_a, own("out"), "bias"_a = nb::none(), "beta"_a = 0.0f,
           "relu"_a = false, "coarse"_a = false)
      .def("muon", muon, own("weights"), "gradient"_a, own("momentum"), "gradient_factor"_a, "momentum_factor"_a,
           "rate"_a, "kept"_a, "steps"_a)
      .def("normalize", normalize, "x"_a, "gain"_a, "bias"_a, "epsilon"_a, own("out"), own("moments"))
      .def("normalize_back", normalize_back, "dy"_a, "x"_a, "moments"_a, "gain"_a, own("dx"), own("d_gain"),
           own("d_bias"))
      .def("drop", drop, "x"_a, "residual"_a.none(), "rate"_a, "key"_a, own("out"))
      .def("relu_back", relu_back, own("dy"), "y"_a)
      .def("add_rows", add_rows, "x"_a, own("sums"))
      .def("cross_entropy", cross_entropy, own("logits"), "labels"_a, "smoothing"_a, "scale"_a);
  nb::class_<Attended>(module, "Attended")
      .def(nb::init<Self, Strided, Strided, Strided, Lengths, Lengths, int, bool, Strided>(), "kernels"_a, "query"_a,
           "key"_a, "value"_a, "query_lengths"_a, "key_lengths"_a, "heads"_a, "causal"_a, own("out"))
      .def("back", &Attended::back, "d_out"_a, own("d_query"), own("d_key"), own("d_value"));
  module.def("training_kernels", [] {
    std::vector<TrainingKernels> tables;
    for (const TrainingKernels* kernels : training_kernels()) tables.push_back(*kernels);
    return tables;
  });
}

}  // namespace zhuyi
