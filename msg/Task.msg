string<=64 name
geometry_msgs/Point at   # [m] in the shared frame
uint16 robots            # 0 is the sum of the needs
Need[] needs
