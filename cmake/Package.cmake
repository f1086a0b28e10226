# What is installed, and the .deb. Installed files name no path under the prefix,
# so the tree can be moved.
include(CMakePackageConfigHelpers)

add_executable(Part::part-opt ALIAS part-opt)
add_executable(Part::part-run ALIAS part-run)
install(TARGETS Part part-opt part-run EXPORT PartTargets)
install(TARGETS part-opt-full part-run-full DESTINATION "${CMAKE_INSTALL_LIBEXECDIR}")
install(TARGETS PartPlugin DESTINATION "${CMAKE_INSTALL_LIBDIR}")
install(DIRECTORY include/part-c TYPE INCLUDE)
install(FILES README.md DESTINATION "${CMAKE_INSTALL_DATAROOTDIR}/doc/part-opt")
install(DIRECTORY docs DESTINATION "${CMAKE_INSTALL_DATAROOTDIR}/doc/part-opt")

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/Part")
install(EXPORT PartTargets NAMESPACE Part:: DESTINATION "${package_dir}")
configure_package_config_file(cmake/PartConfig.cmake.in package/PartConfig.cmake
  INSTALL_DESTINATION "${package_dir}" PATH_VARS CMAKE_INSTALL_LIBDIR)
write_basic_package_version_file(package/PartConfigVersion.cmake
  COMPATIBILITY AnyNewerVersion)
install(FILES "${PROJECT_BINARY_DIR}/package/PartConfig.cmake"
              "${PROJECT_BINARY_DIR}/package/PartConfigVersion.cmake"
        DESTINATION "${package_dir}")

file(RELATIVE_PATH pc_to_include "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig"
     "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
list(GET MLIR_INCLUDE_DIRS 0 mlir_include)
configure_file(cmake/part.pc.in package/part.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/package/part.pc"
        DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")

# The same variables that find_package(Part) sets, for add_subdirectory.
set(PART_PLUGIN "${PROJECT_BINARY_DIR}/lib/PartPlugin.so" CACHE INTERNAL "")
set(PART_LLVM_TOOLS_DIR "${LLVM_TOOLS_BINARY_DIR}" CACHE INTERNAL "")

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_NAME part-opt)
  set(CPACK_PACKAGE_CONTACT "The part-opt developers")
  set(CPACK_PACKAGE_DESCRIPTION
      "Splits a model into the parts that each accelerator can run.")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION devel)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS libllvm22) # which dpkg-shlibdeps leaves out
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libmlir-22-dev, mlir-22-tools, llvm-22-tools")
  include(CPack)
endif()
