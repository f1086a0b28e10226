# Copies into `licences` the copyright file of the Debian package that `file` is from, and
# the full texts that it refers to. A wheel cannot be built without them.
function(add_licence file)
  get_filename_component(file "${file}" REALPATH)
  # A package may list under /lib what is now under /usr/lib.
  string(REGEX REPLACE "^/usr" "*" pattern "${file}")
  execute_process(COMMAND dpkg-query --search "${pattern}" OUTPUT_VARIABLE owner
                  COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCH "^[^:,]+" package "${owner}")
  file(MAKE_DIRECTORY "${licences}")
  file(READ "/usr/share/doc/${package}/copyright" notice)
  file(WRITE "${licences}/${package}.txt" "${notice}")
  string(REGEX MATCHALL "/usr/share/common-licenses/[A-Za-z0-9.-]*[A-Za-z0-9]" texts "${notice}")
  foreach(text ${texts})
    get_filename_component(name "${text}" NAME)
    file(COPY_FILE "${text}" "${licences}/${name}")
  endforeach()
endfunction()
