# Finds MLIR, libzip, libdeflate, yajl, libyaml and FlatBuffers. MLIR's C API changes between releases, so
# only one major version is accepted.
set(PART_MLIR_MAJOR 22)
set(part_packages "libmlir-22-dev mlir-22-tools llvm-22-dev llvm-22-tools")

# Distributions install MLIR outside CMake's search path, several side by side.
# The wanted version comes first; another is found only to be refused by name.
file(GLOB part_other_llvms /usr/lib/llvm-* /usr/lib64/llvm* /usr/lib/llvm/*)
find_path(MLIR_DIR MLIRConfig.cmake
  HINTS ${CMAKE_PREFIX_PATH} "${LLVM_DIR}/../mlir" ENV MLIR_DIR
        /usr/lib/llvm-${PART_MLIR_MAJOR} /usr/lib64/llvm${PART_MLIR_MAJOR}
        /usr/lib/llvm/${PART_MLIR_MAJOR} ENV CONDA_PREFIX
  PATHS /usr/local /usr ${part_other_llvms}
  PATH_SUFFIXES lib/cmake/mlir lib64/cmake/mlir
  DOC "The folder that holds MLIRConfig.cmake")

# One message names all that is missing.
set(missing "")
set(packages "")
set(advice "")
if(NOT EXISTS "${MLIR_DIR}/MLIRConfig.cmake")
  list(APPEND missing "MLIR ${PART_MLIR_MAJOR}")
  list(APPEND packages ${part_packages})
  set(advice " apt.llvm.org has LLVM's packages for other releases. For an MLIR elsewhere, set "
             "MLIR_DIR=PREFIX/lib/cmake/mlir in the environment or with -D.")
endif()
# LLVM needs zlib and zstd. FlatBuffers' builder is all in headers.
foreach(dependency "libzip;zip.h;libzip-dev;zip" "yajl;yajl/yajl_parse.h;libyajl-dev;yajl"
                   "libyaml;yaml.h;libyaml-dev;yaml" "zlib;zlib.h;zlib1g-dev;z"
                   "zstd;zstd.h;libzstd-dev;zstd" "libdeflate;libdeflate.h;libdeflate-dev;deflate"
                   "FlatBuffers;flatbuffers/flatbuffers.h;libflatbuffers-dev;flatbuffers")
  list(POP_FRONT dependency title header package name)
  find_path(PART_${name}_INCLUDE_DIR ${header})
  if(NOT name STREQUAL "flatbuffers")
    find_library(PART_${name}_LIBRARY ${name})
  endif()
  if(NOT PART_${name}_INCLUDE_DIR OR PART_${name}_LIBRARY MATCHES "-NOTFOUND$")
    list(APPEND missing ${title})
    list(APPEND packages ${package})
  endif()
endforeach()
if(missing)
  list(JOIN missing ", " missing)
  list(JOIN packages " " packages)
  message(FATAL_ERROR "part-opt cannot be built without ${missing}. On Debian, install "
                      "${packages}." ${advice})
endif()

file(STRINGS "${MLIR_DIR}/MLIRConfig.cmake" part_mlir_version
     REGEX "^set\\(LLVM_VERSION [0-9]")
string(REGEX MATCH "[0-9][0-9.]*" part_mlir_version "${part_mlir_version}")
if(NOT part_mlir_version MATCHES "^${PART_MLIR_MAJOR}\\.")
  set(part_wrong_dir "${MLIR_DIR}")
  unset(MLIR_DIR CACHE)
  message(FATAL_ERROR
    "Found MLIR ${part_mlir_version} in ${part_wrong_dir}, but part-opt needs "
    "MLIR ${PART_MLIR_MAJOR}. On Debian, install ${part_packages}.")
endif()
find_package(MLIR REQUIRED CONFIG)
if(NOT TARGET MLIR OR NOT TARGET LLVM)
  message(FATAL_ERROR "The MLIR in ${MLIR_DIR} lacks the shared libMLIR and "
                      "libLLVM; build it with -DLLVM_LINK_LLVM_DYLIB=ON.")
endif()

set(PART_MLIR_HAS_ARCHIVES OFF)
if(EXISTS "${LLVM_LIBRARY_DIR}/libMLIRIR.a" AND EXISTS "${LLVM_LIBRARY_DIR}/libLLVMSupport.a")
  set(PART_MLIR_HAS_ARCHIVES ON)
endif()

find_package(Threads REQUIRED)
