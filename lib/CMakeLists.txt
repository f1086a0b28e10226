# Every source file of the library, except the runner, which needs LLVM's JIT.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c *.cpp)
list(FILTER sources EXCLUDE REGEX "/lib/Runner/[^/]*$")

add_library(PartCore STATIC ${sources})
target_include_directories(PartCore PUBLIC . "${PROJECT_SOURCE_DIR}/include")
target_include_directories(PartCore SYSTEM
  PUBLIC ${MLIR_INCLUDE_DIRS} ${LLVM_INCLUDE_DIRS}
  PRIVATE ${PART_zip_INCLUDE_DIR} ${PART_yajl_INCLUDE_DIR})
target_link_libraries(PartCore PUBLIC ${PART_MLIR_C_ARCHIVES} MLIR LLVM
                      ${PART_zip_LIBRARY} ${PART_yajl_LIBRARY} m)
