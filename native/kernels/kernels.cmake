# The library zhuyi_kernels. Only an instruction set's own file is compiled with its flags, so one
# build runs on every CPU of the architecture.
set(here ${CMAKE_CURRENT_LIST_DIR})
add_library(zhuyi_kernels STATIC ${here}/plain.cpp ${here}/select.cpp)
set_target_properties(zhuyi_kernels PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)

if(MSVC)
  # It warns of GCC's pragmas and attributes, which are only hints.
  target_compile_options(zhuyi_kernels PRIVATE /wd4068 /wd5030)
else()
  # A compiler free to fuse multiplies and adds might round a row differently in each tile size.
  target_compile_options(zhuyi_kernels PUBLIC -ffp-contract=off -Wall -Wextra)
endif()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64" AND CMAKE_SIZEOF_VOID_P EQUAL 8)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "MSVC")
    set(avx2 /arch:AVX2)
    set(avx512 /arch:AVX512)
  else()
    set(avx2 -mavx2 -mfma)
    if(MSVC)  # clang-cl
      list(APPEND avx2 /clang:-ffp-contract=off)
    endif()
    set(avx512 ${avx2} -mavx512f -mavx512vnni)
    if(WIN32)
      set_source_files_properties(${here}/select.cpp PROPERTIES COMPILE_OPTIONS -mxsave)
    endif()
  endif()
  target_compile_definitions(zhuyi_kernels PRIVATE ZHUYI_X86)
  foreach(set avx2 avx512)
    target_sources(zhuyi_kernels PRIVATE ${here}/${set}.cpp ${here}/../training/${set}.cpp)
    set_source_files_properties(${here}/${set}.cpp ${here}/../training/${set}.cpp PROPERTIES COMPILE_OPTIONS "${${set}}")
  endforeach()
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64" AND NOT MSVC)
  target_compile_definitions(zhuyi_kernels PRIVATE ZHUYI_ARM)
  target_sources(zhuyi_kernels PRIVATE ${here}/neon.cpp ${here}/../training/neon.cpp)
  set_source_files_properties(${here}/neon.cpp PROPERTIES COMPILE_OPTIONS "-march=armv8.2-a+dotprod")
endif()
