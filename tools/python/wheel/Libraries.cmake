# Copies what `module` loads that Linux need not have into `folder`.
file(GET_RUNTIME_DEPENDENCIES MODULES "${module}" RESOLVED_DEPENDENCIES_VAR libraries
     PRE_EXCLUDE_REGEXES "^ld-" "^lib(c|m|dl|rt|pthread|gcc_s|z)\\.so")
foreach(library ${libraries})
  get_filename_component(name "${library}" NAME)
  file(COPY_FILE "${library}" "${folder}/${name}")
  add_licence("${library}")
  execute_process(COMMAND patchelf --set-rpath $ORIGIN "${folder}/${name}"
                  COMMAND_ERROR_IS_FATAL ANY)
endforeach()
