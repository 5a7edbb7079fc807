<?xml version="1.0"?>
<package format="3">
  <name>csclust_ros</name>
  <version>0.1.0</version>
  <description>Coalitions for robot fleets, formed without a server from compressed positions.</description>
  <maintainer email="maintainers@example.org">csclust_ros maintainers</maintainer>
  <license>Apache-2.0</license>

  <buildtool_depend>ament_cmake</buildtool_depend>
  <buildtool_depend>ament_cmake_python</buildtool_depend>
  <buildtool_depend>rosidl_default_generators</buildtool_depend>

  <depend>geometry_msgs</depend>
  <depend>std_msgs</depend>

  <exec_depend>action_msgs</exec_depend>
  <exec_depend>builtin_interfaces</exec_depend>
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>nav_msgs</exec_depend>
  <exec_depend condition="$ROS_DISTRO != rolling">nav2_msgs</exec_depend>
  <exec_depend>python3-dateutil</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-onnxruntime-pip</exec_depend>
  <exec_depend>python3-pil</exec_depend>
  <exec_depend>python3-pyproj</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <exec_depend>python3-tqdm</exec_depend>
  <exec_depend>python3-yaml</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>ros2launch</exec_depend>
  <exec_depend>ros2run</exec_depend>
  <exec_depend>rosidl_default_runtime</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>tf2_msgs</exec_depend>
  <exec_depend>tf2_ros_py</exec_depend>
  <exec_depend>unique_identifier_msgs</exec_depend>
  <exec_depend>visualization_msgs</exec_depend>

  <test_depend>ament_cmake_pytest</test_depend>
  <test_depend>launch_testing</test_depend>
  <test_depend>python3-pytest</test_depend>

  <!-- For GOLD, pictures, bags and their tests. A robot loads none of these. -->
  <exec_depend condition="$CSCLUST_TOOLS == 1">python3-matplotlib</exec_depend>
  <exec_depend condition="$CSCLUST_TOOLS == 1">python3-numba</exec_depend>
  <exec_depend condition="$CSCLUST_TOOLS == 1">python3-rosbags-pip</exec_depend>
  <exec_depend condition="$CSCLUST_TOOLS == 1">python3-sklearn</exec_depend>
  <test_depend condition="$CSCLUST_TOOLS == 1">python3-hypothesis</test_depend>
  <test_depend condition="$CSCLUST_TOOLS == 1">python3-pandas</test_depend>

  <member_of_group>rosidl_interface_packages</member_of_group>
  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>
