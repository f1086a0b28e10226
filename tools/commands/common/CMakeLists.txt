# What the commands share. It is not in the library, which never prints.
add_library(PartCommon STATIC Folder.c Progress.c)
target_include_directories(PartCommon PUBLIC .)
target_link_libraries(PartCommon PUBLIC PartCore)
