add_executable(part-opt Help.c Main.c)
target_link_libraries(part-opt PRIVATE PartCore PartProgress)
