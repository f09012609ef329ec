// Which kernels this CPU can run.
#pragma once

#include <string>
#include <vector>

#include "../training/kernels.h"
#include "kernels.h"

namespace zhuyi {

// The fastest first.
std::vector<const Kernels*> supported_kernels();
const Kernels& find_kernels(const std::string& name);

// Null on a CPU that has none. It then trains with PyTorch alone.
const TrainingKernels* training_kernels();

}  // namespace zhuyi
