# Shared by the tools. It is not in the library, which never prints.
find_package(Threads REQUIRED)
add_library(PartProgress STATIC Progress.c)
target_include_directories(PartProgress PUBLIC .)
target_link_libraries(PartProgress PRIVATE Threads::Threads)
