# Compiling and running a module on the CPU.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(PartRunner STATIC ${sources})
target_include_directories(PartRunner SYSTEM PRIVATE ${PART_zip_INCLUDE_DIR})
target_link_libraries(PartRunner
  PUBLIC "${LLVM_LIBRARY_DIR}/libMLIRCAPITarget.a" PartCore)
