# treegen_classifier(<name> RECIPE <file>)
# treegen_classifier(<name> DATA <file or folder>... [OUT <folder>] [OPTIONS <option>...])
#
# Adds the interface library <name>, which provides <name>.h, and <name>.hpp if cpp is among the
# languages. They follow the recipe, the data and the model. The model and the code are written
# where the recipe says, or to OUT (default: the current source folder), to be committed.
# Like a recipe, OPTIONS is the whole truth: no option is remembered from the model.
cmake_policy(VERSION 3.20)

# The build compiles copies, so that `clean` never removes a committed file. This file makes them,
# as a script, after treegen has run.
if(CMAKE_SCRIPT_MODE_FILE)
  if(RECIPE)
    file(READ "${RECIPE}" text)
    if("\n${text}" MATCHES "\n[ \t]*out[ \t]*=[ \t]*(\"([^\"]*)\"|'([^']*)')")
      get_filename_component(OUT "${CMAKE_MATCH_2}${CMAKE_MATCH_3}" ABSOLUTE BASE_DIR "${OUT}")
    endif()
  endif()
  if(NOT EXISTS "${OUT}/${NAME}.h" AND NOT EXISTS "${OUT}/${NAME}.hpp")
    message(FATAL_ERROR "treegen wrote no ${NAME}.h or ${NAME}.hpp in ${OUT}. "
      "Name the library like the model, and have c or cpp among the languages.")
  endif()
  foreach(header "${NAME}.h" "${NAME}.hpp")
    if(EXISTS "${OUT}/${header}")
      configure_file("${OUT}/${header}" "${INCLUDE}/${header}" COPYONLY)
    else()
      file(CONFIGURE OUTPUT "${INCLUDE}/${header}"
        CONTENT "#error \"treegen writes no ${header}: add its language to lang\"\n")
    endif()
  endforeach()
  return()
endif()

find_program(TREEGEN treegen REQUIRED)

function(treegen_classifier name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "RECIPE;OUT" "DATA;OPTIONS")
  if(arg_RECIPE AND NOT (arg_DATA OR arg_OUT OR arg_UNPARSED_ARGUMENTS))
    get_filename_component(recipe "${arg_RECIPE}" ABSOLUTE)
    get_filename_component(out "${recipe}" DIRECTORY)
    set(words "${recipe}")
    set(sources "${recipe}")
  elseif(arg_DATA AND NOT (arg_RECIPE OR arg_UNPARSED_ARGUMENTS))
    set(recipe "")
    get_filename_component(out "${arg_OUT}" ABSOLUTE)
    set(words ${arg_DATA} --name ${name} --out "${out}" --unset all)
    set(sources "")
    foreach(path IN LISTS arg_DATA) # which another command may have to make first
      get_filename_component(path "${path}" ABSOLUTE)
      list(APPEND sources "${path}")
    endforeach()
  else()
    message(FATAL_ERROR "treegen_classifier(${name}) takes RECIPE, or else DATA and OUT.")
  endif()

  # treegen lists all that it read and wrote in the depfile, whose time marks the last run.
  set(include "${CMAKE_CURRENT_BINARY_DIR}/treegen/${name}")
  set(depfile "${include}/${name}.d")
  add_custom_command(
    OUTPUT "${depfile}"
    BYPRODUCTS "${include}/${name}.h" "${include}/${name}.hpp"
    COMMAND "${TREEGEN}" build ${words} ${arg_OPTIONS} --depfile "${depfile}"
    COMMAND "${CMAKE_COMMAND}" "-DNAME=${name}" "-DRECIPE=${recipe}" "-DOUT=${out}"
      "-DINCLUDE=${include}" -P "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    DEPENDS ${sources}
    DEPFILE "${depfile}"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    COMMENT "Training ${name}"
    VERBATIM)
  add_custom_target(${name}_treegen DEPENDS "${depfile}")
  add_library(${name} INTERFACE)
  add_dependencies(${name} ${name}_treegen)
  target_include_directories(${name} INTERFACE "${include}")
endfunction()
