# CPack runs this on the staged files. It makes the changes that only Debian's policy asks for.
if(NOT CPACK_GENERATOR STREQUAL DEB)
  return()
endif()

string(TIMESTAMP now "%a, %d %b %Y %H:%M:%S +0000" UTC)
foreach(component ${CPACK_COMPONENTS_ALL})
  string(TOUPPER ${component} upper)
  set(package ${CPACK_DEBIAN_${upper}_PACKAGE_NAME})
  set(share "${CPACK_TEMPORARY_DIRECTORY}/${component}/usr/share")
  set(docs "${share}/doc/${package}")

  file(COPY "${CMAKE_CURRENT_LIST_DIR}/copyright" DESTINATION "${docs}")
  file(REMOVE "${docs}/LICENSE")
  file(WRITE "${docs}/changelog" "${package} (${CPACK_PACKAGE_VERSION}) unstable; urgency=medium\n\n"
                                 "  * Built from Ridgeline ${CPACK_PACKAGE_VERSION}.\n\n"
                                 " -- ${CPACK_PACKAGE_CONTACT}  ${now}\n")
  file(GLOB pages "${share}/man/man1/*.1")
  execute_process(COMMAND gzip -9n "${docs}/changelog" ${pages} COMMAND_ERROR_IS_FATAL ANY)
  if(EXISTS "${share}/zsh")
    file(RENAME "${share}/zsh/site-functions" "${share}/zsh/vendor-completions")
  endif()
endforeach()
