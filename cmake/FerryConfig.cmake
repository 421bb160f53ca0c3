# find_package(Ferry) gives:
#
#   Ferry::ferry       the library and its headers
#   Ferry_EXECUTABLE   the `ferry` command
#   ferry_offload(<target>... [FOR <device>...] [LANGUAGES <language>...])
#
# docs/install.md describes them.

if(CMAKE_VERSION VERSION_LESS 3.18)
  set(Ferry_FOUND FALSE)
  set(Ferry_NOT_FOUND_MESSAGE "Ferry needs CMake 3.18 or later.")
  return()
endif()
cmake_policy(PUSH)
cmake_policy(VERSION 3.18...3.31)

# Debian's package links to this folder, so the links are followed before going up.
get_filename_component(_ferry_prefix "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(_ferry_prefix "${_ferry_prefix}/../../.." ABSOLUTE)
set(Ferry_EXECUTABLE "${_ferry_prefix}/bin/ferry")

if(NOT TARGET Ferry::ferry)
  add_library(Ferry::ferry SHARED IMPORTED)
  set_target_properties(Ferry::ferry PROPERTIES
    IMPORTED_LOCATION "${_ferry_prefix}/lib/libomptarget.so.22.1"
    IMPORTED_SONAME libomptarget.so.22.1
    INTERFACE_INCLUDE_DIRECTORIES "${_ferry_prefix}/include")
endif()
# A function sees its caller's variables, and that may be a folder that did not find the package.
set_property(GLOBAL PROPERTY Ferry_EXECUTABLE "${Ferry_EXECUTABLE}")
unset(_ferry_prefix)

set(FERRY_FOR "" CACHE STRING
  "What to offload to, such as sm_90, sim or host. Empty means as `ferry cc` would")

# The flags are the command's, so that a CMake build and `ferry cc` cannot differ.
function(_ferry_flags result language devices)
  set(name_C c)
  set(name_CXX c++)
  set(name_Fortran fortran)
  set(arguments --language ${name_${language}} ${ARGN})
  if(NOT devices STREQUAL "")
    string(REGEX REPLACE "[;, ]+" "," devices "${devices}")
    list(APPEND arguments "--for=${devices}")
  endif()
  get_property(ferry GLOBAL PROPERTY Ferry_EXECUTABLE)
  execute_process(COMMAND "${ferry}" flags ${arguments}
    RESULT_VARIABLE status OUTPUT_VARIABLE flags ERROR_VARIABLE reason
    OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "ferry_offload: no flags for ${language} (${status}):\n${reason}")
  endif()
  string(REPLACE ">" "$<ANGLE-R>" flags "${flags}")
  # SHELL splits them as a shell would.
  set(${result} "SHELL:${flags}" PARENT_SCOPE)
endfunction()

function(_ferry_has_source result target language)
  get_target_property(sources ${target} SOURCES)
  set(${result} FALSE PARENT_SCOPE)
  foreach(source IN LISTS sources)
    if(source MATCHES "\\.([^./]+)$" AND CMAKE_MATCH_1 IN_LIST CMAKE_${language}_SOURCE_FILE_EXTENSIONS)
      set(${result} TRUE PARENT_SCOPE)
    endif()
  endforeach()
endfunction()

function(_ferry_offload_language target language devices)
  # Another compiler would take the directives for comments, or offload to a runtime of its own.
  if(NOT CMAKE_${language}_COMPILER_ID MATCHES "^(Clang|LLVMFlang)$"
     OR CMAKE_${language}_COMPILER_VERSION VERSION_LESS 22)
    _ferry_has_source(is_needed ${target} ${language})
    if(is_needed)
      set(wanted_C clang-22)
      set(wanted_CXX clang++-22)
      set(wanted_Fortran flang-22)
      message(FATAL_ERROR
        "ferry_offload: ${target} has ${language} sources, and their compiler is "
        "${CMAKE_${language}_COMPILER_ID} ${CMAKE_${language}_COMPILER_VERSION}. Configure a new "
        "build folder with -DCMAKE_${language}_COMPILER=${wanted_${language}}, or name the "
        "LANGUAGES that offload.")
    endif()
    return()
  endif()

  _ferry_flags(compiling ${language} "${devices}" --compile)
  _ferry_flags(linking ${language} "${devices}")
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:${language}>:${compiling}>")
  # The device code of an archive is linked only with the program that takes it.
  get_target_property(type ${target} TYPE)
  if(type MATCHES "^(STATIC|OBJECT)_LIBRARY$")
    set(scope INTERFACE)
  else()
    set(scope PRIVATE)
  endif()
  target_link_options(${target} ${scope} "$<$<LINK_LANGUAGE:${language}>:${linking}>")
endfunction()

function(ferry_offload)
  cmake_parse_arguments(PARSE_ARGV 0 given "" "" "FOR;LANGUAGES")
  if(NOT given_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "ferry_offload: name a target first")
  endif()
  if(NOT given_FOR)
    set(given_FOR "${FERRY_FOR}")
  endif()
  string(STRIP "${given_FOR}" devices)
  set(languages C CXX Fortran)
  foreach(language IN LISTS given_LANGUAGES)
    if(NOT language IN_LIST languages)
      message(FATAL_ERROR "ferry_offload: LANGUAGES takes C, CXX and Fortran, not `${language}`")
    endif()
  endforeach()

  foreach(target IN LISTS given_UNPARSED_ARGUMENTS)
    if(NOT TARGET ${target})
      message(FATAL_ERROR "ferry_offload: there is no target `${target}`")
    endif()
    foreach(language IN LISTS languages)
      if(CMAKE_${language}_COMPILER_LOADED AND (NOT given_LANGUAGES OR language IN_LIST given_LANGUAGES))
        _ferry_offload_language(${target} ${language} "${devices}")
      endif()
    endforeach()
  endforeach()
endfunction()

cmake_policy(POP)
