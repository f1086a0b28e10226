add_library(PartPlugin MODULE Plugin.c)
target_link_libraries(PartPlugin PRIVATE PartCore)
target_link_options(PartPlugin PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/Exports.map")
set_target_properties(PartPlugin PROPERTIES PREFIX "")
