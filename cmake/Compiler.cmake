# Settings for all of this project's code. They stay within its folders.
set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON) # for an MLIR outside the system's path
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")

add_compile_definitions(_GNU_SOURCE PART_VERSION="${PROJECT_VERSION}"
                        PART_MLIR_VERSION="${LLVM_PACKAGE_VERSION}")
add_compile_options(-Wall -Wextra $<$<COMPILE_LANGUAGE:CXX>:-fno-exceptions>)
if(NOT LLVM_ENABLE_RTTI)
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fno-rtti>)
endif()
if(NOT LLVM_ENABLE_ASSERTIONS)
  # MLIR's headers lay out some classes differently with assertions on.
  add_compile_definitions($<$<COMPILE_LANGUAGE:CXX>:NDEBUG>)
endif()
if(PART_WARNINGS_AS_ERRORS)
  add_compile_options(-Werror)
endif()
if(PART_SANITIZE)
  add_compile_definitions(PART_SANITIZE)
  # The bridge shares containers with a libMLIR that was built without the
  # sanitizers and would leave their annotations stale, so only C gets them.
  add_compile_options(-g -fno-omit-frame-pointer
    "$<$<COMPILE_LANGUAGE:C>:-fsanitize=address,undefined;-fno-sanitize-recover=all>")
  add_link_options(-fsanitize=address,undefined)
endif()

# See Traits.h.
add_compile_options(
  "$<$<COMPILE_LANGUAGE:CXX>:SHELL:-include '${PROJECT_SOURCE_DIR}/lib/Bridge/Traits.h'>")
file(STRINGS "${LLVM_LIBRARY_DIR}/libMLIRCAPIIR.a" part_clang_spelling
     REGEX "IsTerminator<Empty>" LIMIT_COUNT 1)
if(part_clang_spelling)
  add_compile_definitions($<$<COMPILE_LANGUAGE:CXX>:PART_MLIR_BUILT_BY_CLANG>)
endif()
