// Which kernels this CPU can run.
#pragma once

#include <string>
#include <vector>

#include "../training/kernels.h"
#include "kernels.h"

namespace zhuyi {

// Returns the engine's kernels, fastest first.
std::vector<const Kernels*> supported_kernels();
const Kernels& find_kernels(const std::string& name);

// Returns the training kernels, fastest first. A CPU that has none trains with PyTorch alone.
std::vector<const TrainingKernels*> training_kernels();

}  // namespace zhuyi
