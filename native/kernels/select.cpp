#include "select.h"

#include <stdexcept>

#if defined(ZHUYI_ARM) && defined(__linux__)
#include <sys/auxv.h>
#elif defined(ZHUYI_X86) && defined(_WIN32)
#include <immintrin.h>
#include <intrin.h>
#elif defined(ZHUYI_AMX)
#include <cpuid.h>
#include <sys/syscall.h>
#include <unistd.h>
#endif

namespace zhuyi {
namespace {

#if defined(ZHUYI_X86)
struct Features {
  bool avx2;    // with FMA
  bool avx512;  // F and BW
  bool vnni;
};

Features find_features() {
#if defined(_WIN32)
  int highest[4], basic[4], extended[4];  // each is eax, ebx, ecx, edx
  __cpuidex(highest, 0, 0);
  __cpuidex(basic, 1, 0);
  __cpuidex(extended, 7, 0);
  const auto has = [](int bits, int bit) { return (bits >> bit & 1) != 0; };
  const bool fma = has(basic[2], 12), xgetbv = has(basic[2], 27), avx = has(basic[2], 28);
  if (highest[0] < 7 || !fma || !xgetbv || !avx) return {false, false, false};
  const auto saved = _xgetbv(0);  // the registers that the system keeps for each thread
  return {(saved & 0x06) == 0x06 && has(extended[1], 5),
          (saved & 0xE6) == 0xE6 && has(extended[1], 16) && has(extended[1], 30), has(extended[2], 11)};
#else
  return {__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"),
          __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw"),
          bool(__builtin_cpu_supports("avx512vnni"))};
#endif
}

// The CPU's features are found once: in a virtual machine, asking the CPU is slow.
const Features& features() {
  static const Features found = find_features();
  return found;
}
#endif

#if defined(ZHUYI_AMX)
// Linux lets a process use the tiles only once it has asked.
bool has_amx() {
  constexpr unsigned kBfloat16AndTiles = 1 << 22 | 1 << 24;
  constexpr int kRequestPermission = 0x1023, kTileData = 18;
  unsigned eax, ebx, ecx, edx;
  return __builtin_cpu_supports("avx512bf16") && __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) &&
         (edx & kBfloat16AndTiles) == kBfloat16AndTiles && syscall(SYS_arch_prctl, kRequestPermission, kTileData) == 0;
}
#endif

}  // namespace

std::vector<const Kernels*> supported_kernels() {
  std::vector<const Kernels*> found;
#if defined(ZHUYI_X86)
  if (features().avx2) {
    if (features().avx512 && features().vnni) found.push_back(&kAvx512Kernels);
    if (features().avx512) found.push_back(&kAvx512BwKernels);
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

std::vector<const TrainingKernels*> training_kernels() {
  std::vector<const TrainingKernels*> found;
#if defined(ZHUYI_AMX)
  if (has_amx()) found.push_back(&kAmxTraining);
#endif
#if defined(ZHUYI_X86)
  if (features().avx2) {
    if (features().avx512 && features().vnni) found.push_back(&kAvx512Training);
    if (features().avx512) found.push_back(&kAvx512BwTraining);
    found.push_back(&kAvx2Training);
  }
#elif defined(ZHUYI_ARM)
  found.push_back(&kNeonTraining);
#endif
  return found;
}

const Kernels& find_kernels(const std::string& name) {
  for (const Kernels* kernels : supported_kernels())
    if (name == kernels->name) return *kernels;
  throw std::invalid_argument("this CPU cannot run the kernels named '" + name + "'");
}

}  // namespace zhuyi
