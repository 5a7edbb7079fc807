cmake_minimum_required(VERSION 3.20)
project(csclust_ros)

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(std_msgs REQUIRED)

rosidl_generate_interfaces(${PROJECT_NAME}
  msg/Charter.msg msg/Coalition.msg msg/Coalitions.msg msg/Members.msg
  msg/GoldIds.msg msg/GoldResult.msg msg/GoldSummary.msg
  msg/Duty.msg msg/Entry.msg msg/Packet.msg msg/Pages.msg msg/Part.msg msg/Sketch.msg
  msg/Need.msg msg/Orders.msg msg/Receipt.msg msg/Task.msg
  DEPENDENCIES geometry_msgs std_msgs)

# ROS wheels name include folders that existed only where they were built.
get_directory_property(imported_targets IMPORTED_TARGETS)
list(FILTER imported_targets INCLUDE REGEX "__rosidl_generator_py$")
foreach(target IN LISTS imported_targets)
  get_target_property(folders ${target} INTERFACE_INCLUDE_DIRECTORIES)
  if(folders)
    list(FILTER folders EXCLUDE REGEX "^/opt/python/")
    set_target_properties(${target} PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${folders}")
  endif()
endforeach()

# rosidl already installs a Python package of this name, and a second one would be refused.
# So ours is laid over it, starting with the __init__.py that rosidl leaves empty.
configure_file(csclust_ros/__init__.py rosidl_generator_py/${PROJECT_NAME}/__init__.py COPYONLY)
install(DIRECTORY csclust_ros/ DESTINATION "${PYTHON_INSTALL_DIR}/${PROJECT_NAME}"
  PATTERN "__pycache__" EXCLUDE)
install(PROGRAMS scripts/csclust DESTINATION lib/${PROJECT_NAME})
install(PROGRAMS scripts/csclust DESTINATION bin)
install(DIRECTORY launch config models DESTINATION share/${PROJECT_NAME}
  PATTERN "__pycache__" EXCLUDE)

if(BUILD_TESTING)
  find_package(ament_cmake_pytest REQUIRED)
  # From the build folder, so that Python imports the installed package with its messages.
  foreach(group IN ITEMS cli decoding files gold nodes plotting protocol simulation teams watching)
    ament_add_pytest_test(${group} test/${group}
      TIMEOUT 1200 WORKING_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  endforeach()
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
