# treegen_classifier(<name> RECIPE <file>)
# treegen_classifier(<name> DATA <file or folder>... [OUT <folder>] [OPTIONS <option>...])
#
# Adds the interface library <name>, which provides <name>.h, and <name>.hpp if cpp is among the
# languages. They follow the recipe, the data and the model. The model and the code are written
# where the recipe says, or to OUT (default: the current source folder), to be committed.
# Like a recipe, OPTIONS is the whole truth: no option is remembered from the model.
cmake_policy(VERSION 3.20)

# The build compiles copies, so that `clean` never removes a committed file. This file makes them,
# as a script, from the JSON report in which treegen says where it wrote the headers.
if(CMAKE_SCRIPT_MODE_FILE AND DEFINED TREEGEN_REPORT)
  file(READ "${TREEGEN_REPORT}" report)
  get_filename_component(include "${TREEGEN_REPORT}" DIRECTORY)
  set(missing "${NAME}.h" "${NAME}.hpp")
  foreach(key wrote unchanged)
    string(JSON count LENGTH "${report}" ${key})
    while(count)
      math(EXPR count "${count} - 1")
      string(JSON path GET "${report}" ${key} ${count})
      get_filename_component(header "${path}" NAME)
      if(header IN_LIST missing)
        list(REMOVE_ITEM missing "${header}")
        configure_file("${path}" "${include}/${header}" COPYONLY)
      endif()
    endwhile()
  endforeach()
  if("${NAME}.h" IN_LIST missing AND "${NAME}.hpp" IN_LIST missing)
    string(JSON model GET "${report}" name)
    message(FATAL_ERROR "treegen wrote no ${NAME}.h or ${NAME}.hpp. "
      "Name the library like the model, ${model}, and have c or cpp among the languages.")
  endif()
  foreach(header IN LISTS missing)
    file(CONFIGURE OUTPUT "${include}/${header}"
      CONTENT "#error \"treegen writes no ${header}: add its language to lang\"\n")
  endforeach()
  string(JSON right ERROR_VARIABLE no_figure GET "${report}" validation right)
  if(NOT no_figure)
    string(JSON rows GET "${report}" validation rows)
    message(STATUS "${NAME}: ${right} of ${rows} held-out answers are right; see ${TREEGEN_REPORT}")
  endif()
  return()
endif()

function(treegen_classifier name)
  if(CMAKE_SCRIPT_MODE_FILE) # as when ESP-IDF first reads a component's file: it has no targets
    return()
  endif()
  find_program(TREEGEN treegen REQUIRED)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "RECIPE;OUT" "DATA;OPTIONS")
  if(arg_RECIPE AND NOT (arg_DATA OR arg_OUT OR arg_UNPARSED_ARGUMENTS))
    set(inputs "${arg_RECIPE}")
    set(words "")
  elseif(arg_DATA AND NOT (arg_RECIPE OR arg_UNPARSED_ARGUMENTS))
    get_filename_component(out "${arg_OUT}" ABSOLUTE)
    set(inputs "${arg_DATA}")
    set(words --name ${name} --out "${out}" --unset all)
  else()
    message(FATAL_ERROR "treegen_classifier(${name}) takes RECIPE, or else DATA and OUT.")
  endif()

  # Another command may have to make an input first. Make cannot name one with : or ; in its path,
  # so only the depfile follows such an input.
  set(sources "")
  foreach(path IN LISTS inputs)
    get_filename_component(path "${path}" ABSOLUTE)
    if(NOT path MATCHES "..:|;")
      list(APPEND sources "${path}")
    endif()
  endforeach()

  # treegen lists all that it read and wrote in the depfile, whose time marks the last run.
  set(include "${CMAKE_CURRENT_BINARY_DIR}/treegen/${name}")
  set(depfile "${include}/${name}.d")
  set(report "${include}/${name}.json")
  add_custom_command(
    OUTPUT "${depfile}"
    BYPRODUCTS "${include}/${name}.h" "${include}/${name}.hpp" "${report}"
    COMMAND "${CMAKE_COMMAND}" -E make_directory "${include}"
    COMMAND "${TREEGEN}" build ${inputs} ${words} ${arg_OPTIONS} --depfile "${depfile}"
      --json > "${report}"
    COMMAND "${CMAKE_COMMAND}" "-DNAME=${name}" "-DTREEGEN_REPORT=${report}"
      -P "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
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
