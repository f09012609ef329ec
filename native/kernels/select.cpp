#include "select.h"

#include <stdexcept>

#if defined(ZHUYI_ARM) && defined(__linux__)
#include <sys/auxv.h>
#endif

namespace zhuyi {

std::vector<const Kernels*> supported_kernels() {
  std::vector<const Kernels*> found;
#if defined(ZHUYI_X86)
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vnni")) found.push_back(&kAvx512Kernels);
    found.push_back(&kAvx2Kernels);
  }
#elif defined(ZHUYI_ARM) && defined(__APPLE__)
  found.push_back(&kNeonKernels);  // every Apple chip in a Mac has the dot product
#elif defined(ZHUYI_ARM) && defined(__linux__)
  if (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) found.push_back(&kNeonKernels);
#endif
  found.push_back(&kPlainKernels);
  return found;
}

const TrainingKernels* training_kernels() {
#if defined(ZHUYI_X86)
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return &kAvx2Training;
#elif defined(ZHUYI_ARM)
  return &kNeonTraining;
#endif
  return nullptr;
}

const Kernels& find_kernels(const std::string& name) {
  for (const Kernels* kernels : supported_kernels())
    if (name == kernels->name) return *kernels;
  throw std::invalid_argument("this CPU cannot run the kernels named '" + name + "'");
}

}  // namespace zhuyi
