cmake_minimum_required(VERSION 3.21)
project(MyPartitionTests LANGUAGES NONE)

find_package(Part REQUIRED)
find_program(LIT NAMES lit llvm-lit HINTS "${PART_LLVM_TOOLS_DIR}" REQUIRED)
add_custom_target(check
  COMMAND "${LIT}" -v "${PROJECT_SOURCE_DIR}/test"
          "--path=$<TARGET_FILE_DIR:Part::part-opt>" "--path=${PART_LLVM_TOOLS_DIR}"
          "--param=output=${PROJECT_BINARY_DIR}/test"
  USES_TERMINAL)
