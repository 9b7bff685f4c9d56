# treegen_classifier(<name> DATA <file>... [OUT <folder>] [OPTIONS <option>...])
#
# Adds the interface library <name>, which provides <name>.h and rebuilds it when the data changes.
# The model and the header are written to OUT (default: the current source folder), to be committed.
find_program(TREEGEN treegen REQUIRED)

function(treegen_classifier name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "OUT" "DATA;OPTIONS")
  get_filename_component(out "${arg_OUT}" ABSOLUTE)
  set(data "")
  foreach(file IN LISTS arg_DATA)
    get_filename_component(file "${file}" ABSOLUTE)
    list(APPEND data "${file}")
  endforeach()
  file(GLOB model "${out}/${name}.tree.json") # none before the first build

  # The build uses a copy, so that `clean` never removes a committed file, and so that Make sees a
  # new time even where treegen had nothing to change.
  set(include "${CMAKE_CURRENT_BINARY_DIR}/treegen/${name}")
  add_custom_command(
    OUTPUT "${include}/${name}.h"
    COMMAND "${TREEGEN}" build ${data} --name ${name} --out "${out}" ${arg_OPTIONS}
    COMMAND "${CMAKE_COMMAND}" -E copy "${out}/${name}.h" "${include}/${name}.h"
    DEPENDS ${data} ${model}
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    COMMENT "Training ${name}"
    VERBATIM)
  add_library(${name} INTERFACE "${include}/${name}.h")
  target_include_directories(${name} INTERFACE "${include}")
endfunction()
