# What is installed, in two components: core, which needs no Qt, and window.
set(share ${CMAKE_INSTALL_DATADIR})

ridgeline_install_program(ridgeline core)
install(DIRECTORY fleet ../resources/examples DESTINATION ${share}/ridgeline COMPONENT core)
install(FILES ../LICENSE ../README.md ../CHANGELOG.md DESTINATION ${share}/doc/ridgeline COMPONENT core)
install(DIRECTORY ../docs DESTINATION ${share}/doc/ridgeline COMPONENT core PATTERN *.sh EXCLUDE PATTERN *.py EXCLUDE)

if(NOT CMAKE_CROSSCOMPILING)
  set(manual ${CMAKE_CURRENT_BINARY_DIR}/manual)
  add_custom_command(OUTPUT ${manual}.txt DEPENDS ridgeline VERBATIM
                     COMMAND ${CMAKE_COMMAND} -E rm -rf ${manual}
                     COMMAND ridgeline manual -o ${manual} > ${manual}.txt)
  add_custom_target(manual ALL DEPENDS ${manual}.txt)
  install(DIRECTORY ${manual}/bash-completion ${manual}/zsh DESTINATION ${share} COMPONENT core)
  install(DIRECTORY ${manual}/man/man1 TYPE MAN COMPONENT core PATTERN ridgeline-gui.1 EXCLUDE)
  install(FILES ${manual}/man/man1/ridgeline-gui.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 COMPONENT window)
endif()

if(TARGET ridgeline-gui)
  ridgeline_install_program(ridgeline-gui window)
  install(FILES desktop/ridgeline.desktop DESTINATION ${share}/applications COMPONENT window)
  install(FILES desktop/ridgeline.xml DESTINATION ${share}/mime/packages COMPONENT window)
  install(FILES desktop/local.ridgeline.Ridgeline.metainfo.xml DESTINATION ${share}/metainfo COMPONENT window)
  install(FILES ../resources/icons/ridgeline.svg DESTINATION ${share}/icons/hicolor/scalable/apps COMPONENT window)
endif()

include(debian/packages.cmake)
