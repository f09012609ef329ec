// NumPy arrays at the extension's boundary.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <initializer_list>
#include <memory>
#include <vector>

namespace zhuyi {

namespace nb = nanobind;

template <class T, size_t Dimensions>
using Input = nb::ndarray<const T, nb::ndim<Dimensions>, nb::c_contig, nb::device::cpu>;
template <class T>
using Result = nb::ndarray<nb::numpy, T>;

template <class T>
Result<T> zeros(std::initializer_list<size_t> shape) {
  size_t size = 1;
  for (size_t extent : shape) size *= extent;
  T* data = new T[size]();
  return Result<T>(data, shape, nb::capsule(data, [](void* data) noexcept { delete[] static_cast<T*>(data); }));
}

// A copy cannot change between the check and the use, while the GIL is released.
template <class Array>
auto copy_of(const Array& array) {
  return std::vector(array.data(), array.data() + array.size());
}

void bind_kernels(nb::module_& module);
void bind_search(nb::module_& module);
void bind_training(nb::module_& module);

}  // namespace zhuyi
