# Every source file of the library, except the runner, which needs LLVM's JIT.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c *.cpp)
list(FILTER sources EXCLUDE REGEX "/lib/Runner/[^/]*$")

add_library(PartCore STATIC ${sources})
target_include_directories(PartCore PUBLIC . "${PROJECT_SOURCE_DIR}/include")
target_include_directories(PartCore SYSTEM
  PUBLIC ${MLIR_INCLUDE_DIRS} ${LLVM_INCLUDE_DIRS}
  PRIVATE ${PART_zip_INCLUDE_DIR} ${PART_deflate_INCLUDE_DIR} ${PART_yajl_INCLUDE_DIR}
          ${PART_yaml_INCLUDE_DIR} ${PART_flatbuffers_INCLUDE_DIR})
target_link_libraries(PartCore PUBLIC PartMlir
                      ${PART_zip_LIBRARY} ${PART_yajl_LIBRARY} ${PART_yaml_LIBRARY}
                      ${PART_deflate_LIBRARY} Threads::Threads m)

# The loops of the interpreter and the quantizer are vectorized in every kind of build, and
# integers wrap around as PyTorch's do. Only products fuse a multiplication with an addition.
file(GLOB_RECURSE loops Eval/*.c Quantize/Numbers/*.c)
set_property(SOURCE ${loops} PROPERTY COMPILE_OPTIONS -O3 -fwrapv -fno-math-errno -fno-trapping-math)
set_property(SOURCE Eval/Tensors/Product.c APPEND PROPERTY COMPILE_OPTIONS -ffp-contract=fast)

# The files of the HTML report, and the built-in targets, become arrays of bytes.
foreach(path Report/Page/page.html Report/Page/page.css Report/Page/page.js
             Backends/mps.yaml Backends/neuropilot.yaml)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  file(READ ${path} bytes HEX)
  string(REPLACE Page/ "" name ${path})
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
  file(CONFIGURE OUTPUT ${name}.inc CONTENT "${bytes}")
endforeach()
target_include_directories(PartCore PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")

# The library that embedders link. It holds all of MLIR's C API that needs only
# libMLIR, so a program has no reason to link a second copy.
set(PART_API_SOURCES Backend.c Diagnostic.c Part.c Pipeline.c)
list(TRANSFORM PART_API_SOURCES PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/CAPI/")
set(PART_API_SOURCES ${PART_API_SOURCES} PARENT_SCOPE)
file(GLOB c_api "${LLVM_LIBRARY_DIR}/libMLIRCAPI*.a")
list(FILTER c_api EXCLUDE REGEX "ExecutionEngine")
add_library(Part SHARED ${PART_API_SOURCES})
add_library(Part::Part ALIAS Part)
target_link_libraries(Part PRIVATE
  -Wl,--whole-archive ${c_api} -Wl,--no-whole-archive PartCore)
target_link_options(Part PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/CAPI/Exports.map")
target_include_directories(Part PUBLIC
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
  "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
target_include_directories(Part SYSTEM PUBLIC ${MLIR_INCLUDE_DIRS} ${LLVM_INCLUDE_DIRS})
set_target_properties(Part PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
