# Upstream.h says why there are two programs.
add_library(PartOptMain OBJECT Help.c Main.c Methods.c)
target_link_libraries(PartOptMain PUBLIC PartCore PartCommon)

add_executable(part-opt Quick.c)
target_link_libraries(part-opt PRIVATE PartOptMain)
part_link_statically(part-opt Arith ControlFlow Quant SCF)

file(RELATIVE_PATH folder "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBEXECDIR}")
add_executable(part-opt-full Full.c)
target_link_libraries(part-opt-full PRIVATE PartOptMain)
set_target_properties(part-opt-full PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${folder}")
add_dependencies(part-opt part-opt-full)
target_compile_definitions(part-opt PRIVATE PART_FULL_PROGRAM="${folder}/part-opt-full")
