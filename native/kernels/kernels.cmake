# The library zhuyi_kernels. Only an instruction set's own file is compiled with its flags, so one
# build runs on every CPU of the architecture.
set(here ${CMAKE_CURRENT_LIST_DIR})
add_library(zhuyi_kernels STATIC ${here}/plain.cpp ${here}/select.cpp)
set_target_properties(zhuyi_kernels PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)

if(NOT MSVC)
  # A compiler free to fuse multiplies and adds might round a row differently in each tile size.
  target_compile_options(zhuyi_kernels PUBLIC -ffp-contract=off -Wall -Wextra)
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64")
    target_compile_definitions(zhuyi_kernels PRIVATE ZHUYI_X86)
    target_sources(zhuyi_kernels PRIVATE ${here}/avx2.cpp ${here}/avx512.cpp ${here}/../training/avx2.cpp)
    set_source_files_properties(${here}/avx2.cpp ${here}/../training/avx2.cpp PROPERTIES COMPILE_OPTIONS "-mavx2;-mfma")
    set_source_files_properties(${here}/avx512.cpp PROPERTIES COMPILE_OPTIONS "-mavx2;-mfma;-mavx512f;-mavx512vnni")
  elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
    target_compile_definitions(zhuyi_kernels PRIVATE ZHUYI_ARM)
    target_sources(zhuyi_kernels PRIVATE ${here}/neon.cpp ${here}/../training/neon.cpp)
    set_source_files_properties(${here}/neon.cpp PROPERTIES COMPILE_OPTIONS "-march=armv8.2-a+dotprod")
  endif()
endif()
