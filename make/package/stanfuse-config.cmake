# find_package(stanfuse) gives the library, stanfuse::stanfuse, and the command, stanfuse::command.

include(CMakeFindDependencyMacro)
find_dependency(Eigen3 3.4 NO_MODULE)
find_dependency(Threads)

if(NOT TARGET stanfuse::stanfuse)
  get_filename_component(_stanfuse_root "${CMAKE_CURRENT_LIST_DIR}/../../.." REALPATH)
  separate_arguments(_stanfuse_libraries UNIX_COMMAND "@LIBS@")

  add_library(stanfuse::stanfuse STATIC IMPORTED)
  set_target_properties(stanfuse::stanfuse PROPERTIES
    IMPORTED_LOCATION "${_stanfuse_root}/lib/libstanfuse.a"
    INTERFACE_INCLUDE_DIRECTORIES "${_stanfuse_root}/include"
    INTERFACE_COMPILE_FEATURES cxx_std_20
    INTERFACE_LINK_LIBRARIES "Eigen3::Eigen;Threads::Threads;${_stanfuse_libraries}")

  add_executable(stanfuse::command IMPORTED)
  set_target_properties(stanfuse::command PROPERTIES IMPORTED_LOCATION "${_stanfuse_root}/bin/stanfuse")

  unset(_stanfuse_root)
  unset(_stanfuse_libraries)
endif()
