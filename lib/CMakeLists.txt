# Every source file of the library, except the runner, which needs LLVM's JIT.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c *.cpp)
list(FILTER sources EXCLUDE REGEX "/lib/Runner/[^/]*$")

add_library(PartCore STATIC ${sources})
target_include_directories(PartCore PUBLIC . "${PROJECT_SOURCE_DIR}/include")
target_include_directories(PartCore SYSTEM
  PUBLIC ${MLIR_INCLUDE_DIRS} ${LLVM_INCLUDE_DIRS}
  PRIVATE ${PART_zip_INCLUDE_DIR} ${PART_yajl_INCLUDE_DIR})
target_link_libraries(PartCore PUBLIC ${PART_MLIR_C_ARCHIVES} MLIR LLVM
                      ${PART_zip_LIBRARY} ${PART_yajl_LIBRARY} m)

# The files of the HTML report become arrays of bytes.
foreach(name page.html page.css page.js)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS Report/Page/${name})
  file(READ Report/Page/${name} bytes HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
  file(CONFIGURE OUTPUT Report/${name}.inc CONTENT "${bytes}")
endforeach()
target_include_directories(PartCore PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
