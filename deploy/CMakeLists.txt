# What `cmake --install` adds for the daemon, and the Debian package of the same files.
set(daemon COMPONENT daemon)
install(TARGETS mife ${daemon})
install(FILES mife.service DESTINATION lib/systemd/system ${daemon})
install(DIRECTORY ../proto/mife DESTINATION ${CMAKE_INSTALL_DATADIR}/mife/proto ${daemon})
install(FILES ../README.md ../CHANGELOG.md TYPE DOC ${daemon})
install(DIRECTORY ../docs TYPE DOC ${daemon})
install(FILES ../config/mife.example.yaml DESTINATION ${CMAKE_INSTALL_DOCDIR}/config ${daemon})

configure_file(mife.1 mife.1 COPYONLY)
execute_process(COMMAND gzip -9nkf mife.1 WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} COMMAND_ERROR_IS_FATAL ANY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/mife.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 ${daemon})

# Only the package has this, so that no installation overwrites a site's settings.
install(FILES ../config/mife.example.yaml DESTINATION /etc/mife RENAME mife.yaml COMPONENT settings EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_COMPONENTS_GROUPING ALL_COMPONENTS_IN_ONE)
set(CPACK_COMPONENTS_ALL daemon settings)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The mife project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "turns industrial sensor readings into short vectors")
set(CPACK_PACKAGE_DESCRIPTION "A daemon that learns a mutual-information PCA of each stream of readings,
and publishes each row's vector to machine-learning consumers.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "init-system-helpers, passwd, procps")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
file(GLOB CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA debian/*)
include(CPack)
