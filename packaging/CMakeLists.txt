# The programs find each other in the folder of the one that is running, so all go in one.
install(TARGETS ridgeline)
if(TARGET ridgeline-gui)
  install(TARGETS ridgeline-gui)
  install(FILES ridgeline.desktop DESTINATION ${CMAKE_INSTALL_DATADIR}/applications)
  install(FILES ../resources/icons/ridgeline.svg DESTINATION ${CMAKE_INSTALL_DATADIR}/icons/hicolor/scalable/apps)
endif()
install(DIRECTORY fleet ../resources/examples DESTINATION ${CMAKE_INSTALL_DATADIR}/ridgeline)

set(doc_folder ${CMAKE_INSTALL_DATADIR}/doc/ridgeline)
install(FILES ../LICENSE ../README.md DESTINATION ${doc_folder})
install(DIRECTORY ../docs DESTINATION ${doc_folder})
