include(CheckCSourceCompiles)

sources_of(shim_sources ${CMAKE_CURRENT_SOURCE_DIR})
add_executable(fpcc ${shim_sources})
target_link_libraries(fpcc PRIVATE fpcc_core)
set_target_properties(fpcc PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

if(FPCC_STATIC)
  target_compile_definitions(fpcc PRIVATE FPCC_STATIC)
endif()

# A static shim starts in half the time, and works where none of the other libraries is installed.
set(CMAKE_REQUIRED_INCLUDES ${INIH_INCLUDE_DIRS})
set(CMAKE_REQUIRED_LIBRARIES -static ${INIH_STATIC_LDFLAGS})
check_c_source_compiles("#include <ini.h>\nint main(void) { return ini_parse(\"\", 0, 0); }" FPCC_CAN_LINK_STATIC)
if(FPCC_CAN_LINK_STATIC AND NOT FPCC_SANITIZE AND NOT FPCC_SANITIZE_THREADS)
  target_link_libraries(fpcc PRIVATE ${CMAKE_REQUIRED_LIBRARIES})
else()
  target_link_libraries(fpcc PRIVATE PkgConfig::INIH)
endif()

# The tests start the shim thousands of times, and loading the sanitizers is a third of that. Clang links them in anyway.
if(FPCC_SANITIZE AND CMAKE_C_COMPILER_ID STREQUAL GNU)
  target_link_options(fpcc PRIVATE -static-libasan -static-libubsan)
endif()

foreach(name fpc++ fpfortran)
  add_custom_command(TARGET fpcc POST_BUILD
                     COMMAND ${CMAKE_COMMAND} -E create_symlink fpcc ${PROJECT_BINARY_DIR}/bin/${name})
endforeach()
