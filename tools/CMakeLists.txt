# Each folder with a CMakeLists.txt builds one tool.
file(GLOB lists CONFIGURE_DEPENDS */*/CMakeLists.txt)
foreach(list ${lists})
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory("${folder}")
endforeach()
