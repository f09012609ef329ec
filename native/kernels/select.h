// Which kernels this CPU can run.
#pragma once

#include <string>
#include <vector>

#include "kernels.h"

namespace zhuyi {

// The fastest first.
std::vector<const Kernels*> supported_kernels();
const Kernels& find_kernels(const std::string& name);

}  // namespace zhuyi
