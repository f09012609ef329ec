cmake_minimum_required(VERSION 3.18...3.31)
project(twins LANGUAGES CXX)
set(CMAKE_CXX_STANDARD 17)

option(ZHUYI_SIMDE "Emulate AVX-512 with SIMDe, and AMX, on a CPU with AVX2" OFF)
option(ZHUYI_AS_MSVC "Build the x86 kernels as MSVC sees them, with GCC's extensions forbidden" OFF)

set(native ${CMAKE_CURRENT_SOURCE_DIR}/../../native)
include(${native}/kernels/kernels.cmake)
add_executable(twins twins.cpp training_twins.cpp ${native}/engine/matrix.cpp)
target_include_directories(twins PRIVATE ${native})
target_link_libraries(twins PRIVATE zhuyi_kernels)

file(GLOB avx512 ${native}/*/avx512*.cpp)
file(GLOB x86 ${native}/*/avx*.cpp)

if(ZHUYI_SIMDE)
  # With scalar replacement, GCC 12 crashes on SIMDe's unions.
  set_source_files_properties(${avx512} PROPERTIES COMPILE_OPTIONS
    "-mavx2;-mfma;-fno-tree-sra;-Wno-psabi;-DZHUYI_GNU=0;-include${CMAKE_CURRENT_SOURCE_DIR}/emulated_avx512.h")
  set_source_files_properties(${native}/training/amx.cpp PROPERTIES COMPILE_OPTIONS
    "-mavx2;-mfma;-Wno-psabi;-include${CMAKE_CURRENT_SOURCE_DIR}/emulated_amx.h")
  target_compile_definitions(twins PRIVATE EMULATED_AMX)
  set_source_files_properties(${native}/kernels/select.cpp PROPERTIES COMPILE_OPTIONS
    "-D__builtin_cpu_supports(feature)=true")
endif()

if(ZHUYI_AS_MSVC)
  set_property(SOURCE ${x86} APPEND PROPERTY COMPILE_OPTIONS "-include${CMAKE_CURRENT_SOURCE_DIR}/as_msvc.h")
endif()
