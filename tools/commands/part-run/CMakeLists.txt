add_subdirectory("${PROJECT_SOURCE_DIR}/lib/Runner" Runner)

add_executable(part-run Main.c Options.c)
target_link_libraries(part-run PRIVATE PartRunner PartProgress)
