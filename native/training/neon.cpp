// Training kernels for 64-bit Arm. Products are left to PyTorch.
#include "../kernels/floats_neon.h"
#include "softmax.h"

namespace zhuyi {

const TrainingKernels kNeonTraining = training_table("neon", nullptr, nullptr);

}  // namespace zhuyi
