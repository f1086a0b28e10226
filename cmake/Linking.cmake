# What links PartCore gets the shared libMLIR, unless part_link_statically is called on it.
include(CheckLinkerFlag)

# lld takes a second where GNU's linker takes many.
check_linker_flag(CXX -fuse-ld=lld PART_HAS_LLD)
if(PART_HAS_LLD AND NOT CMAKE_EXE_LINKER_FLAGS MATCHES "-fuse-ld")
  add_link_options(-fuse-ld=lld)
endif()

# The C API comes only as archives, and in Debian the targets of all archives bring in the
# shared libLLVM. So they are linked as plain files.
function(part_c_archives out)
  list(TRANSFORM ARGN REPLACE ".+" "${LLVM_LIBRARY_DIR}/libMLIRCAPI\\0.a")
  set(${out} ${ARGN} PARENT_SCOPE)
endfunction()

part_c_archives(archives RegisterEverything Transforms IR)
add_library(PartSharedMlir INTERFACE)
target_link_libraries(PartSharedMlir INTERFACE ${archives} MLIR LLVM)

file(GLOB archives "${LLVM_LIBRARY_DIR}/libMLIR*.a" "${LLVM_LIBRARY_DIR}/libLLVM*.a")
list(FILTER archives EXCLUDE REGEX "Test[^/]*$")
add_library(PartStaticMlir INTERFACE)
target_link_libraries(PartStaticMlir INTERFACE -Wl,--start-group ${archives} -Wl,--end-group
                      ${PART_z_LIBRARY} ${PART_zstd_LIBRARY} ${CMAKE_DL_LIBS})

add_library(PartMlir INTERFACE)
target_link_libraries(PartMlir INTERFACE
  $<IF:$<BOOL:$<TARGET_PROPERTY:PART_STATIC_MLIR>>,PartStaticMlir,PartSharedMlir>)

# Gives `target` its own copy of what it uses of MLIR. Where that has no archives, the shared
# one is linked, with the parts of the C API that are named after `target`.
function(part_link_statically target)
  if(NOT PART_MLIR_HAS_ARCHIVES)
    part_c_archives(archives ${ARGN})
    target_link_libraries(${target} PRIVATE ${archives} PartSharedMlir)
    return()
  endif()
  set_target_properties(${target} PROPERTIES PART_STATIC_MLIR ON)
  target_link_options(${target} PRIVATE -static-libstdc++ LINKER:--gc-sections,--as-needed)
endfunction()

# Adds a command as two programs that share `main`: a quick one from Quick.c, and the one
# from Full.c that it hands over to. Further arguments are those of part_link_statically.
function(part_add_command name main)
  add_executable(${name} Quick.c)
  target_link_libraries(${name} PRIVATE ${main})
  part_link_statically(${name} ${ARGN})

  file(RELATIVE_PATH folder "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBEXECDIR}")
  add_executable(${name}-full Full.c)
  target_link_libraries(${name}-full PRIVATE ${main})
  set_target_properties(${name}-full PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${folder}")
  add_dependencies(${name} ${name}-full)
  target_compile_definitions(${name} PRIVATE PART_FULL_PROGRAM="${folder}/${name}-full")
endfunction()
