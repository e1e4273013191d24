# What gets installed. The folders are fixed, since the shim finds the second executable relative to itself.
install(TARGETS fpcc RUNTIME DESTINATION bin)
install(FILES ${PROJECT_BINARY_DIR}/bin/fpc++ ${PROJECT_BINARY_DIR}/bin/fpfortran DESTINATION bin)
install(TARGETS fpcc-cli RUNTIME DESTINATION libexec/fpcc)
