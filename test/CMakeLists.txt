find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_program(PART_LIT NAMES lit llvm-lit lit.py REQUIRED
  HINTS "${LLVM_TOOLS_BINARY_DIR}" "${LLVM_INSTALL_PREFIX}/build/utils/lit")
set(PART_CORPUS "" CACHE PATH "A folder of exported models to test on as well")
set(PART_PEER_PYTHON "" CACHE FILEPATH
    "The Python of a virtual environment with the peers, for check-part-peers")

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
configure_file(Peers/lit.site.cfg.py.in Peers/lit.site.cfg.py @ONLY)

foreach(suite "check-part;." "check-part-peers;Peers")
  list(POP_FRONT suite target folder)
  add_custom_target(${target}
    COMMAND "${CMAKE_COMMAND}" --build "${PROJECT_BINARY_DIR}"
    COMMAND Python3::Interpreter "${PART_LIT}" -sv
            "${CMAKE_CURRENT_BINARY_DIR}/${folder}"
    USES_TERMINAL)
endforeach()

find_package(Threads REQUIRED)
add_executable(part-api-test CAPI/Inputs/api.c)
target_link_libraries(part-api-test PRIVATE Part::Part Threads::Threads)
add_executable(part-example-dsp ../docs/examples/backend/dsp.c)
target_link_libraries(part-example-dsp PRIVATE Part::Part)
add_executable(part-run-in-arena Pte/Inputs/run_in_arena.c)
target_link_libraries(part-run-in-arena PRIVATE PartRunner)
