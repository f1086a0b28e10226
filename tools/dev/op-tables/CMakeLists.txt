# For the docs and the tests; it is not installed.
add_executable(part-op-tables Main.c)
target_link_libraries(part-op-tables PRIVATE PartCore)
