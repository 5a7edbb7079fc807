<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS 3 asks other processes for the types that it does not know. A race in that lookup can
     crash a starting node, or hide a publisher from it. ROS matches types by name without it. -->
<profiles xmlns="http://www.eprosima.com">
  <participant profile_name="csclust" is_default_profile="true">
    <rtps>
      <propertiesPolicy>
        <properties>
          <property>
            <name>fastdds.type_propagation</name>
            <value>registration_only</value>
          </property>
        </properties>
      </propertiesPolicy>
    </rtps>
  </participant>
</profiles>
