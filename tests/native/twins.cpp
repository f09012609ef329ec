// Holds each table of kernels that the CPU supports equal to its plain twin, on odd sizes. It needs no Python,
// so it runs on emulated CPUs: see .ci/other-cpus.
//
// Usage: twins NAME [training]. NAME is the table that must be chosen, and "training" says that the CPU must have
// training kernels too.
#include "twins.h"

#include <cstring>

#include "engine/matrix.h"

namespace {

// `compute` maps a table of kernels to numbers.
template <class Compute>
void check(const Kernels& kernels, const char* name, int size, float tolerance, const Compute& compute) {
  expect_near(name, size, tolerance, compute(kernels), compute(kPlainKernels));
}

void check_vectors(const Kernels& kernels, int n) {
  const Values x = normal(n, 20), gain = normal(n), bias = normal(n);
  for (auto quantize : {&Kernels::quantize, &Kernels::quantize_weights})
    check(kernels, "quantize", n, 0, [&](const Kernels& k) {
      std::vector<int8_t> bytes(padded(n));
      const RowScale row = (k.*quantize)(x.data(), n, bytes.data());
      Values out(bytes.begin(), bytes.end()), poisoned = x;
      poisoned[n / 2] = NAN;
      const bool noticed = std::isnan((k.*quantize)(poisoned.data(), n, bytes.data()).scale);
      out.insert(out.end(), {row.scale, float(row.sum), float(noticed)});
      return out;
    });
  for (const float* shift : {bias.data(), static_cast<const float*>(nullptr)})
    check(kernels, "normalize", n, 1e-5f, [&](const Kernels& k) {
      Values out(n);
      k.normalize(x.data(), {gain.data(), shift, n, 1e-5f}, out.data());
      return out;
    });
  for (auto activate : {&Kernels::swish, &Kernels::gelu_tanh})
    check(kernels, "activation", n, 1e-5f, [&](const Kernels& k) {
      Values out = x;
      (k.*activate)(out.data(), n);
      return out;
    });
  check(kernels, "list_above", n, 0, [&](const Kernels& k) {
    std::vector<int32_t> places(padded(n));
    const int count = k.list_above(x.data(), n, 5, places.data());
    Values out(places.begin(), places.begin() + count);
    out.insert(out.begin(), float(count));
    return out;
  });
  check(kernels, "exp_sum and find_above", n, 1e-5f, [&](const Kernels& k) {
    const ExpSum sum = k.exp_sum(x.data(), n);
    return Values{sum.max, sum.sum, float(k.find_above(x.data(), n / 3, n, 35))};
  });
}

void check_multiply(const Kernels& kernels, int columns, int depth) {
  Matrix matrix(columns, depth);
  matrix.fill(0, columns, normal(columns * depth).data());
  matrix.set_bias(0, columns, normal(columns).data());
  for (int count : {1, 2, 3, 4, 9}) {
    QuantizedRows rows;
    rows.resize(count, depth);
    for (int row = 0; row < count; ++row) {
      Values x = normal(depth);
      for (float& value : x) value = count == 9 && value < 1.8f ? 0 : value;
      rows.set(kPlainKernels, row, x.data());
    }
    rows.list_runs();
    for (Finish finish : {Finish::kStore, Finish::kRelu, Finish::kAdd, Finish::kMaxima})
      check(kernels, "multiply", depth, 0, [&](const Kernels& k) {
        Values out(count * padded(columns), 2);
        matrix.multiply(k, rows, 0, matrix.panels(), out.data(), padded(columns), finish);
        return out;
      });
  }
}

void check_attend(const Kernels& kernels, int count, int d_k, int d_v) {
  const Heads heads{3, d_k, d_v};
  const int width = heads.count * (d_k + d_v), rows = count % 7 + 1, query_width = heads.count * d_k;
  const size_t out_width = heads.count * d_v, bias_width = count + rows;
  const Values queries = normal(rows * query_width, 3), entries = normal(count * width);
  const Values bias = normal(heads.count * bias_width);
  Values scratch(attention_scratch(heads, count));
  check(kernels, "attend_to_past", count, 3e-5f, [&](const Kernels& k) {
    std::vector<uint16_t> rounded(entries.size());
    k.to_bfloat16(entries.data(), count * width, rounded.data());
    std::vector<const uint16_t*> view;
    for (int i = 0; i < count; ++i) view.push_back(&rounded[i * width]);
    Values out(out_width);
    k.attend_to_past(
        {heads, queries.data(), view.data(), 0, count, {bias.data(), bias_width}, scratch.data(), out.data()});
    return out;
  });
  check(kernels, "attend_to_source", count, 3e-5f, [&](const Kernels& k) {
    Buffer<uint8_t> memory;
    const PackedSource source = packed_at(memory.reserve(packed_size(heads, count)), heads, count);
    k.pack_source(entries.data(), width, source);
    Values out(rows * (out_width + count));  // the output, then the weights
    k.attend_to_source({source,
                        rows,
                        queries.data(),
                        size_t(query_width),
                        {&bias[rows], bias_width},
                        scratch.data(),
                        out.data(),
                        out_width,
                        &out[rows * out_width]});
    return out;
  });
}

}  // namespace

int main(int count, char** arguments) {
  const char* chosen = supported_kernels().front()->name;
  const bool training = !training_kernels().empty();
  if (count != (training ? 3 : 2) || std::strcmp(chosen, arguments[1])) {
    std::printf("this CPU chose %s, %s training kernels\n", chosen, training ? "with" : "without");
    return 1;
  }
  for (const Kernels* kernels : supported_kernels()) {
    if (kernels == &kPlainKernels && std::strcmp(chosen, "plain")) continue;
    for (int n : kSizes) {
      check_vectors(*kernels, n);
      for (int other : {5, 19, 107}) {
        check_multiply(*kernels, n, other);
        check_attend(*kernels, n, other, 112 - other);
      }
      check_multiply(*kernels, n, 600);
      check_attend(*kernels, n, 48, 80);
    }
    report(kernels->name);
  }
  for (const TrainingKernels* kernels : training_kernels()) {
    check_training(*kernels);
    report("training");
  }
#if defined(EMULATED_AMX)
  check_training(kAmxTraining);
  report("amx");
#endif
}
