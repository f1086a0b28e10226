# Upstream.h says why there are two programs.
add_library(PartOptMain OBJECT Help.c Main.c Methods.c Statistics.c)
target_link_libraries(PartOptMain PUBLIC PartCore PartCommon)
part_add_command(part-opt PartOptMain Arith ControlFlow Quant SCF)
