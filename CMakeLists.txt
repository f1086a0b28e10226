cmake_minimum_required(VERSION 3.21)

# pip's users see only the first error, and the one for a compiler names nothing else.
if(PART_WHEEL)
  find_program(PART_ANY_COMPILER NAMES c++ g++ clang++)
  if(NOT PART_ANY_COMPILER)
    message(NOTICE "part-opt cannot be built without a C++ compiler and MLIR 22. On Debian, "
      "install g++ lld libmlir-22-dev mlir-22-tools llvm-22-dev llvm-22-tools libzip-dev "
      "libyajl-dev libyaml-dev zlib1g-dev libzstd-dev libflatbuffers-dev.")
  endif()
endif()

project(Part VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Graph partitioner for PyTorch models and MLIR")

option(PART_BUILD_TESTS "Add the check-part target" ${PROJECT_IS_TOP_LEVEL})
option(PART_WARNINGS_AS_ERRORS "Stop on a compiler warning" OFF)
option(PART_SANITIZE "Build with AddressSanitizer and UBSan" OFF)
option(PART_WHEEL "Build for the wheel; pyproject.toml sets it" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(GNUInstallDirs)
include(cmake/Dependencies.cmake)
include(cmake/Compiler.cmake)
include(cmake/Linking.cmake)

add_subdirectory(lib)
add_subdirectory(tools)
include(cmake/Package.cmake)
if(PART_BUILD_TESTS)
  add_subdirectory(test)
endif()
