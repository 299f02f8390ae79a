# cmake -DSOURCE=<file> -DEDIT=<file> -DOUTPUT=<file> -P mutate.cmake
# An edit file is a comment line, then the text to find, a line "=>", and what replaces it.

file(READ "${SOURCE}" code)
file(READ "${EDIT}" edit)
string(REGEX MATCH "^[^\n]*\n(.*)\n=>\n(.*)$" whole "${edit}")
set(old "${CMAKE_MATCH_1}")
set(new "${CMAKE_MATCH_2}")

string(FIND "${code}" "${old}" first)
string(FIND "${code}" "${old}" last REVERSE)
if(NOT whole OR first EQUAL -1 OR NOT first EQUAL last)
  message(FATAL_ERROR "the text of ${EDIT} must be in ${SOURCE} exactly once")
endif()
string(REPLACE "${old}" "${new}" code "${code}")
file(WRITE "${OUTPUT}" "${code}")
