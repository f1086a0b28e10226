add_subdirectory("${PROJECT_SOURCE_DIR}/lib/Runner" Runner)

add_executable(part-run Main.c Options.c)
target_link_libraries(part-run PRIVATE PartRunner)
set_target_properties(part-run PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS part-run)
