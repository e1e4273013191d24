# What gets installed, by install.sh, pip and CPack alike. The folders are fixed, since the shim finds the second
# executable relative to itself.
if(SKBUILD)
  set(bin ${SKBUILD_SCRIPTS_DIR})
  set(root ${SKBUILD_DATA_DIR})
else()
  set(bin bin)
  set(root .)
endif()

install(TARGETS fpcc RUNTIME DESTINATION ${bin})
install(TARGETS fpcc-cli RUNTIME DESTINATION ${root}/libexec/fpcc)
foreach(name fpc++ fpfortran)
  if(SKBUILD) # a wheel cannot hold symlinks
    install(PROGRAMS $<TARGET_FILE:fpcc> DESTINATION ${bin} RENAME ${name})
  else()
    install(FILES ${PROJECT_BINARY_DIR}/bin/${name} DESTINATION ${bin})
  endif()
endforeach()
install(FILES ${CMAKE_CURRENT_LIST_DIR}/completion.bash DESTINATION ${root}/share/bash-completion/completions RENAME fpcc)
install(FILES LICENSE DESTINATION ${root}/share/doc/fpcc RENAME copyright)

# The man pages are made from `fpcc help`, which a cross build cannot run.
if(NOT CMAKE_CROSSCOMPILING)
  set(manual ${PROJECT_BINARY_DIR}/share/man)
  file(GLOB manual_sources ${CMAKE_CURRENT_LIST_DIR}/man/*)
  add_custom_command(OUTPUT ${manual}/man1/fpcc.1
                     COMMAND sh ${CMAKE_CURRENT_LIST_DIR}/man/generate.sh $<TARGET_FILE:fpcc-cli> ${manual}
                     DEPENDS fpcc-cli ${manual_sources} VERBATIM)
  add_custom_target(manual ALL DEPENDS ${manual}/man1/fpcc.1)
  install(DIRECTORY ${manual} DESTINATION ${root}/share)
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE
                                                WORLD_READ WORLD_EXECUTE)
set(CPACK_PACKAGE_CONTACT "The fpcc developers" CACHE STRING "The Maintainer field of the .deb")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "gcc | c-compiler, patchelf")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "A compiler shim that adds frame pointers to C, C++, Fortran and Rust builds,
a checker that finds functions without them, and a stack sampler that shows
whether a running program's stacks are whole.")
include(CPack)
