#include "select.h"

#include <stdexcept>

namespace zhuyi {

std::vector<const Kernels*> supported_kernels() {
  std::vector<const Kernels*> found;
#ifdef ZHUYI_X86
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) found.push_back(&kAvx2Kernels);
#endif
  found.push_back(&kPlainKernels);
  return found;
}

const Kernels& find_kernels(const std::string& name) {
  for (const Kernels* kernels : supported_kernels())
    if (name == kernels->name) return *kernels;
  throw std::invalid_argument("this CPU cannot run the kernels named '" + name + "'");
}

}  // namespace zhuyi
