# What `cmake --install` writes. The archive and the conda package start from it.

add_executable(write_manual ${PROJECT_SOURCE_DIR}/tools/manual/manual.cc)
target_link_libraries(write_manual PRIVATE tarn_cli)
set_target_properties(write_manual PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tools)
add_custom_command(OUTPUT tarn.1 COMMAND write_manual ${PROJECT_VERSION} tarn.1 DEPENDS write_manual)
add_custom_target(manual ALL DEPENDS tarn.1)

# The programs go on using the libraries that they were built with. If CMake had to change their
# search path on installing, it would pad the build's with empty entries: the current folder.
cmake_path(GET TARN_arrow PARENT_PATH libraries)
cmake_path(GET TARN_mariadb PARENT_PATH mariadb_libraries)
set_target_properties(tarn tarn-engine tarn-push PROPERTIES
                      INSTALL_RPATH "${libraries};${mariadb_libraries}" BUILD_WITH_INSTALL_RPATH ON)

# bin/tarn looks in ../libexec/tarn, so these two folders cannot be chosen.
install(TARGETS tarn DESTINATION bin)
install(TARGETS tarn-engine tarn-push DESTINATION libexec/tarn)
install(DIRECTORY ${PROJECT_BINARY_DIR}/libexec/tarn DESTINATION libexec
        PATTERN tarn-engine EXCLUDE PATTERN tarn-push EXCLUDE)

install(FILES ${CMAKE_CURRENT_BINARY_DIR}/tarn.1 DESTINATION share/man/man1)
install(FILES completions/tarn.bash DESTINATION share/bash-completion/completions RENAME tarn)
install(FILES completions/_tarn DESTINATION share/zsh/site-functions)
install(FILES completions/tarn.fish DESTINATION share/fish/vendor_completions.d)
install(FILES ../README.md ../CHANGELOG.md ../LICENSE DESTINATION share/doc/tarn)
install(DIRECTORY ../docs DESTINATION share/doc/tarn)
install(FILES ${PROJECT_BINARY_DIR}/src/serve/bundle/licenses.txt
        DESTINATION share/doc/tarn/licenses RENAME web-page.txt)
