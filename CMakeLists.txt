cmake_minimum_required(VERSION 3.18...3.31)
project(zhuyi LANGUAGES CXX)

option(ZHUYI_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)
find_package(Threads REQUIRED)

include(native/kernels/kernels.cmake)

nanobind_add_module(_native NOMINSIZE
  native/bindings/kernels.cpp
  native/bindings/module.cpp
  native/bindings/search.cpp
  native/bindings/training.cpp
  native/engine/layers.cpp
  native/engine/matrix.cpp
  native/engine/model.cpp
  native/engine/output_layer.cpp
  native/engine/pool.cpp
  native/engine/screen.cpp
  native/engine/stepper.cpp
  native/search/beam.cpp
  native/search/constrained.cpp
)
target_link_libraries(_native PRIVATE zhuyi_kernels Threads::Threads)

if(ZHUYI_SANITIZE)
  set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
  target_compile_options(zhuyi_kernels PUBLIC ${sanitizers} -D_GLIBCXX_ASSERTIONS -O1 -g1)
  target_link_options(zhuyi_kernels PUBLIC ${sanitizers})
endif()

install(TARGETS _native LIBRARY DESTINATION zhuyi)
