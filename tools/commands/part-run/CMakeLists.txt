add_subdirectory("${PROJECT_SOURCE_DIR}/lib/Runner" Runner)

# Upstream.h says why there are two programs.
add_library(PartRunMain OBJECT Main.c Options.c)
target_link_libraries(PartRunMain PUBLIC PartRunner PartCommon)

add_executable(part-run Quick.c)
target_link_libraries(part-run PRIVATE PartRunMain)
part_link_statically(part-run Func)

file(RELATIVE_PATH folder "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBEXECDIR}")
add_executable(part-run-full Full.c)
target_link_libraries(part-run-full PRIVATE PartRunMain)
set_target_properties(part-run-full PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${folder}")
add_dependencies(part-run part-run-full)
target_compile_definitions(part-run PRIVATE PART_FULL_PROGRAM="${folder}/part-run-full")
