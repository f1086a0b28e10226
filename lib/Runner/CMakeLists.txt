# Compiling and running a module on the CPU.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(PartRunner STATIC ${sources})
target_include_directories(PartRunner SYSTEM PRIVATE ${PART_zip_INCLUDE_DIR})

# Compiled code calls these for strided copies and for rounding to bf16.
foreach(name mlir_c_runner_utils mlir_float16_utils)
  find_library(PART_${name}_LIBRARY ${name} HINTS "${LLVM_LIBRARY_DIR}" REQUIRED)
  target_link_libraries(PartRunner PUBLIC ${PART_${name}_LIBRARY})
endforeach()
target_link_libraries(PartRunner
  PUBLIC "${LLVM_LIBRARY_DIR}/libMLIRCAPITarget.a" PartCore)
