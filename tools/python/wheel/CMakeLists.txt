# What the wheel holds besides its Python. pyproject.toml builds it.
if(NOT PART_WHEEL)
  # The same package over the shared library, for PYTHONPATH=build/python.
  set(package "${PROJECT_BINARY_DIR}/python/part_opt")
  file(MAKE_DIRECTORY "${package}/lib")
  file(CREATE_LINK ../../../lib/libPart.so "${package}/lib/libPart.so" SYMBOLIC)
  file(GLOB sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/tools/python/part_opt/*.py")
  foreach(source ${sources})
    cmake_path(GET source FILENAME name)
    file(CREATE_LINK "${source}" "${package}/${name}" SYMBOLIC)
  endforeach()
  # Never built; it tells clang-tidy how to compile them.
  add_library(PartWheelSources OBJECT EXCLUDE_FROM_ALL Launcher.c Random.c)
  target_compile_definitions(PartWheelSources PRIVATE PART_LIBRARY="" PART_MAIN="")
  return()
endif()

if(NOT PART_MLIR_HAS_ARCHIVES)
  message(FATAL_ERROR "The wheel needs the static libraries of MLIR and LLVM, which "
                      "${LLVM_LIBRARY_DIR} lacks. On Debian, install ${part_packages}.")
endif()

foreach(tool "Opt;PartOptMain" "Run;PartRunMain")
  list(POP_FRONT tool name original)
  get_target_property(sources ${original} SOURCES)
  get_target_property(folder ${original} SOURCE_DIR)
  list(TRANSFORM sources PREPEND "${folder}/")
  add_library(PartWheel${name} OBJECT ${sources})
  target_compile_definitions(PartWheel${name} PRIVATE main=part${name}Main)
  set_target_properties(PartWheel${name} PROPERTIES C_VISIBILITY_PRESET default)
  target_link_libraries(PartWheel${name} PUBLIC PartRunner PartCommon)
endforeach()
add_custom_target(part-wheel)
install(CODE "set(licences [[${SKBUILD_METADATA_DIR}/licenses]])" COMPONENT wheel)
install(SCRIPT Licences.cmake COMPONENT wheel)

# Installs lib`name`.so into `folder`, beside what it loads that Linux need not have.
function(add_wheel_library name folder)
  cmake_parse_arguments(PARSE_ARGV 2 given "" "" "SOURCES;LINK")
  set(target PartWheelLib${name})
  add_library(${target} MODULE Random.c ${given_SOURCES})
  target_link_libraries(${target} PRIVATE ${given_LINK})
  part_link_statically(${target})
  target_link_options(${target} PRIVATE LINKER:--no-undefined
    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/Exports.map"
    LINKER:-u,mlirContextCreateWithThreading,-u,mlirContextAttachDiagnosticHandler)
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}"
    INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH OFF)
  install(TARGETS ${target} DESTINATION "${folder}" COMPONENT wheel)
  # RUNTIME_DEPENDENCY_SET would add each under all its names, which auditwheel misreads.
  install(CODE "set(folder [[${folder}]])
                set(module [[$<TARGET_FILE:${target}>]])" COMPONENT wheel)
  install(SCRIPT Libraries.cmake COMPONENT wheel)
  add_dependencies(part-wheel ${target})
endfunction()

# Where the commands are from the package depends on the installer, so they share no file.
# `pip install --target` would drop a folder named lib.
add_wheel_library(Part "${SKBUILD_PLATLIB_DIR}/part_opt/lib" SOURCES ${PART_API_SOURCES} LINK PartCore)
add_wheel_library(PartQuick "${SKBUILD_DATA_DIR}/libexec/part-opt"
                  SOURCES ../../commands/part-opt/Quick.c LINK PartWheelOpt)
add_wheel_library(PartFull "${SKBUILD_DATA_DIR}/libexec/part-opt"
                  SOURCES ../../commands/part-opt/Full.c ../../commands/part-run/Full.c
                  LINK PartWheelOpt PartWheelRun)
target_compile_definitions(PartWheelLibPartQuick PRIVATE PART_FULL_PROGRAM="part-run")
target_compile_definitions(PartWheelLibPartFull PRIVATE PART_WHEEL)

# A launcher in Python would take longer than the job.
foreach(tool "part-opt;PartQuick;partOptMain" "part-run;PartFull;partRunMain")
  list(POP_FRONT tool name library main)
  add_executable(wheel-${name} Launcher.c)
  target_compile_definitions(wheel-${name} PRIVATE
    PART_LIBRARY="../libexec/part-opt/lib${library}.so" PART_MAIN="${main}")
  target_link_libraries(wheel-${name} PRIVATE ${CMAKE_DL_LIBS})
  set_target_properties(wheel-${name} PROPERTIES
    OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  install(TARGETS wheel-${name} DESTINATION "${SKBUILD_DATA_DIR}/bin" COMPONENT wheel)
  add_dependencies(part-wheel wheel-${name})
endforeach()

# The licences of what is linked in statically. Libraries.cmake adds those of the rest.
execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -print-file-name=libstdc++.a
                OUTPUT_VARIABLE standard_library OUTPUT_STRIP_TRAILING_WHITESPACE)
foreach(file "${LLVM_LIBRARY_DIR}/libLLVMSupport.a" "${LLVM_LIBRARY_DIR}/libMLIRIR.a"
             "${PART_flatbuffers_INCLUDE_DIR}/flatbuffers/flatbuffers.h" "${standard_library}")
  install(CODE "add_licence([[${file}]])" COMPONENT wheel)
endforeach()
