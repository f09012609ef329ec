// Single kernels, for the tests that hold each equal to its plain twin and for benchmarks.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>

#include <algorithm>

#include "../engine/matrix.h"
#include "../kernels/select.h"
#include "arrays.h"

namespace zhuyi {
namespace {

using namespace nanobind::literals;
using Vector = Input<float, 1>;

int length(size_t size) {
  require(size >= 1 && size <= 1 << 16, "a kernel takes from 1 to 65,536 values");
  return int(size);
}

std::tuple<Result<int8_t>, float, int> quantize(const Kernels& kernels, Vector x, bool weights) {
  const int n = length(x.size());
  auto out = zeros<int8_t>({size_t(padded(n))});
  const RowScale row = (weights ? kernels.quantize_weights : kernels.quantize)(x.data(), n, out.data());
  return {out, row.scale, row.sum};
}

// Every column of the result starts as `start`.
Result<float> multiply(const Kernels& kernels, Input<float, 2> x, const Matrix& matrix, Finish finish, float start,
                       int repeats) {
  require(x.shape(1) == size_t(matrix.depth()), "the rows do not fit the matrix");
  QuantizedRows rows;
  rows.resize(length(x.shape(0)), matrix.depth());
  for (int row = 0; row < rows.count(); ++row) rows.set(kernels, row, x.data() + row * x.shape(1));
  auto out = zeros<float>({x.shape(0), size_t(padded(matrix.columns()))});
  std::fill_n(out.data(), out.size(), start);
  rows.list_runs();
  {
    nb::gil_scoped_release unlocked;
    for (int i = 0; i < repeats; ++i)
      matrix.multiply(kernels, rows, 0, matrix.panels(), out.data(), out.shape(1), finish);
  }
  return out;
}

Result<float> normalize(const Kernels& kernels, Vector x, Vector gain, std::optional<Vector> bias, float epsilon) {
  require(gain.size() == x.size() && (!bias || bias->size() == x.size()), "the sizes differ");
  auto out = zeros<float>({x.size()});
  kernels.normalize(x.data(), {gain.data(), bias ? bias->data() : nullptr, length(x.size()), epsilon}, out.data());
  return out;
}

// Returns the heads that a query [heads, d_k] and entries [count, heads * (d_k + d_v)] have.
Heads heads_of(size_t heads, size_t d_k, const Input<float, 2>& entries) {
  const int width = length(entries.shape(1)), d_v = width / length(heads) - length(d_k);
  require(d_v >= 1 && width % heads == 0, "the entries do not fit the query");
  return {int(heads), int(d_k), d_v};
}

// The bias is [heads, count + rows - 1], and the last row's starts at its first column.
Bias bias_of(const std::optional<Input<float, 2>>& bias, size_t heads, size_t count, size_t rows) {
  require(!bias || (bias->shape(0) == heads && bias->shape(1) == count + rows - 1), "the bias does not fit");
  return {bias ? bias->data() + rows - 1 : nullptr, count + rows - 1};
}

Result<float> attend_to_past(const Kernels& kernels, Input<float, 2> query, Input<float, 2> entries,
                             std::optional<Input<float, 2>> bias) {
  const Heads heads = heads_of(query.shape(0), query.shape(1), entries);
  const int count = length(entries.shape(0)), width = int(entries.shape(1));
  std::vector<std::vector<uint16_t>> rounded(count, std::vector<uint16_t>(width));
  std::vector<const uint16_t*> view;
  for (int i = 0; i < count; ++i) {
    kernels.to_bfloat16(entries.data() + size_t(i) * width, width, rounded[i].data());
    view.push_back(rounded[i].data());
  }
  std::vector<float> scratch(attention_scratch(heads, count));
  auto out = zeros<float>({size_t(heads.count), size_t(heads.d_v)});
  kernels.attend_to_past(
      {heads, query.data(), view.data(), 0, count, bias_of(bias, heads.count, count, 1), scratch.data(), out.data()});
  return out;
}

Result<float> attend_to_source(const Kernels& kernels, Input<float, 3> queries, Input<float, 2> entries,
                               std::optional<Input<float, 2>> bias) {
  const Heads heads = heads_of(queries.shape(1), queries.shape(2), entries);
  const int rows = length(queries.shape(0)), count = length(entries.shape(0));
  Buffer<uint8_t> memory;
  const PackedSource source = packed_at(memory.reserve(packed_size(heads, count)), heads, count);
  kernels.pack_source(entries.data(), entries.shape(1), source);
  std::vector<float> scratch(attention_scratch(heads, count));
  auto out = zeros<float>({size_t(rows), size_t(heads.count), size_t(heads.d_v)});
  kernels.attend_to_source({source, rows, queries.data(), queries.size() / rows,
                            bias_of(bias, heads.count, count, rows), scratch.data(), out.data(), out.size() / rows,
                            nullptr});
  return out;
}

template <void (*Kernels::*Activation)(float*, int)>
Result<float> activate(const Kernels& kernels, Vector x) {
  auto out = zeros<float>({x.size()});
  std::copy_n(x.data(), x.size(), out.data());
  (kernels.*Activation)(out.data(), length(x.size()));
  return out;
}

std::pair<float, float> exp_sum(const Kernels& kernels, Vector x) {
  const ExpSum result = kernels.exp_sum(x.data(), length(x.size()));
  return {result.max, result.sum};
}

int find_above(const Kernels& kernels, Vector x, int first, float threshold) {
  require(first >= 0 && size_t(first) <= x.size(), "the index is outside the values");
  return kernels.find_above(x.data(), first, length(x.size()), threshold);
}

}  // namespace

void bind_kernels(nb::module_& module) {
  nb::enum_<Finish>(module, "Finish")
      .value("store", Finish::kStore)
      .value("relu", Finish::kRelu)
      .value("add", Finish::kAdd)
      .value("maxima", Finish::kMaxima);
  nb::class_<Kernels>(module, "Kernels")
      .def("__init__", [](Kernels* self, const std::string& name) { new (self) Kernels(find_kernels(name)); })
      .def("quantize", quantize, "x"_a, "weights"_a = false)
      .def("multiply", multiply, "x"_a, "matrix"_a, "finish"_a = Finish::kStore, "start"_a = 0.0f, "repeats"_a = 1)
      .def("normalize", normalize, "x"_a, "gain"_a, "bias"_a.none(), "epsilon"_a)
      .def("attend_to_past", attend_to_past, "query"_a, "entries"_a, "bias"_a.none())
      .def("attend_to_source", attend_to_source, "queries"_a, "entries"_a, "bias"_a.none())
      .def("swish", activate<&Kernels::swish>)
      .def("gelu_tanh", activate<&Kernels::gelu_tanh>)
      .def("exp_sum", exp_sum)
      .def("find_above", find_above);
}

}  // namespace zhuyi
