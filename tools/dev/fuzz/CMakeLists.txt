# libFuzzer targets, one for each parser. tools/scripts/fuzz builds and runs them.
option(PART_FUZZ "Build the fuzzers, with Clang and PART_SANITIZE" OFF)
if(NOT PART_FUZZ)
  # Never built; it tells clang-tidy how to compile them.
  file(GLOB sources *.c)
  add_library(PartFuzzSources OBJECT EXCLUDE_FROM_ALL ${sources})
  target_link_libraries(PartFuzzSources PRIVATE PartCore)
  return()
endif()

target_compile_options(PartCore PRIVATE -fsanitize=fuzzer-no-link)
link_libraries(-fsanitize=fuzzer)
foreach(name Archive OpList Pickle Program Spec Target Text)
  string(TOLOWER "fuzz-${name}" target)
  add_executable(${target} ${name}.c Harness.c)
  target_link_libraries(${target} PRIVATE
                        "${LLVM_LIBRARY_DIR}/libMLIRCAPIFunc.a" PartCore)
endforeach()
