#include "select.h"

#include <stdexcept>

#if defined(ZHUYI_ARM) && defined(__linux__)
#include <sys/auxv.h>
#elif defined(ZHUYI_X86) && defined(_WIN32)
#include <immintrin.h>
#include <intrin.h>
#endif

namespace zhuyi {
namespace {

#if defined(ZHUYI_X86)
struct Features {
  bool avx2;  // with FMA
  bool avx512_vnni;
};

Features find_features() {
#if defined(_WIN32)
  int highest[4], basic[4], extended[4];  // each is eax, ebx, ecx, edx
  __cpuidex(highest, 0, 0);
  __cpuidex(basic, 1, 0);
  __cpuidex(extended, 7, 0);
  const auto has = [](int bits, int bit) { return (bits >> bit & 1) != 0; };
  const bool fma = has(basic[2], 12), xgetbv = has(basic[2], 27), avx = has(basic[2], 28);
  if (highest[0] < 7 || !fma || !xgetbv || !avx) return {false, false};
  const auto saved = _xgetbv(0);  // the registers that the system keeps for each thread
  return {(saved & 0x06) == 0x06 && has(extended[1], 5),
          (saved & 0xE6) == 0xE6 && has(extended[1], 16) && has(extended[2], 11)};
#else
  return {__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"),
          __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vnni")};
#endif
}

// Found once: in a virtual machine, asking the CPU is slow.
const Features& features() {
  static const Features found = find_features();
  return found;
}
#endif

}  // namespace

std::vector<const Kernels*> supported_kernels() {
  std::vector<const Kernels*> found;
#if defined(ZHUYI_X86)
  if (features().avx2) {
    if (features().avx512_vnni) found.push_back(&kAvx512Kernels);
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
  if (features().avx2) return features().avx512_vnni ? &kAvx512Training : &kAvx2Training;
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
