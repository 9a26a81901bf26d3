# Writes the linker's list of what libplanish exports: each symbol that the archives define for a class or a function
# of the public headers.
#   cmake -DOUTPUT=file -DHEADERS=folder -DARCHIVES=files -DNM=nm -DMACH_O=bool -P list_exports.cmake
cmake_minimum_required(VERSION 3.25)

file(GLOB headers ${HEADERS}/*.h)
set(names detail)
foreach(header IN LISTS headers)
    file(READ ${header} text)
    string(REGEX MATCHALL "\n(class|struct) [A-Za-z0-9]+( final)?( :[^{\n]*)? {" classes "${text}")
    string(REGEX MATCHALL "\n[A-Za-z][^(\n]* [a-z_0-9]+\\(" functions "${text}")
    list(TRANSFORM classes REPLACE "^\n[a-z]+ ([A-Za-z0-9]+) .*" "\\1")
    list(TRANSFORM functions REPLACE ".* ([a-z_0-9]+)\\($" "\\1")
    list(APPEND names ${classes} ${functions})
endforeach()

execute_process(COMMAND ${NM} -gP ${ARCHIVES} OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "_?_ZNK?[RO]?7planish[A-Za-z0-9_]+ [TDBRS] " defined "${symbols}")
list(TRANSFORM defined REPLACE " . $" "")
list(REMOVE_DUPLICATES defined)
list(REMOVE_DUPLICATES names)

set(exports "")
foreach(name IN LISTS names)
    string(LENGTH ${name} length)
    set(members ${defined})
    list(FILTER members INCLUDE REGEX "^_?_ZNK?[RO]?7planish${length}${name}")
    # A class keeps what is private in a nested State.
    list(FILTER members EXCLUDE REGEX "7planish${length}${name}5State")
    list(APPEND exports ${members})
endforeach()

if(MACH_O)
    list(JOIN exports "\n" exports)
    file(WRITE ${OUTPUT} "${exports}\n")
else()
    list(JOIN exports ";\n" exports)
    file(WRITE ${OUTPUT} "{\nglobal:\n${exports};\nlocal: *;\n};\n")
endif()
