add_subdirectory("${PROJECT_SOURCE_DIR}/lib/Runner" Runner)

# Upstream.h says why there are two programs.
add_library(PartRunMain OBJECT Main.c Options.c)
target_link_libraries(PartRunMain PUBLIC PartRunner PartCommon)
part_add_command(part-run PartRunMain Func)
