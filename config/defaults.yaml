/**:
  ros__parameters:
    format: 1

    # [m] XMIN YMIN XMAX YMAX of the area that the fleet shares; auto takes it from the map on a
    # robot, and from the positions in the commands.
    arena: auto

    # Coalitions to form; auto finds the number.
    clusters: auto

    # [m] With clusters auto, closer groups form one coalition; auto is a tenth of the arena's
    # longer side.
    min_separation: auto

    # [m] Mean random offset that hides a robot's position; auto is 2 percent of the arena's
    # longer side, and 0 switches it off.
    blur: auto

    # Spread one table; when off, every robot keeps its own decoder's answer.
    agreement: true

    # paper is the published method, for 3 or 10 clusters. It has no blur.
    preset: default

    # Estimates that a robot sends in a round; auto follows its links, or the paper's number.
    steps: auto

    # A file from csclust project, which maps states of many dimensions to two.
    projection: ''

    # Numbers in a measurement (even); auto follows clusters and min_separation.
    sketch_size: auto

    # onnx or torchscript for the shipped model, or a .onnx or .pt file.
    decoder: onnx

    # [s] Time between a robot's steps.
    period: 0.1

    # A name that keeps this fleet apart from others on the network.
    fleet: ''

    # The frame that all robots share.
    frame: map

    # Unique in the fleet; empty takes it from the namespace.
    robot_id: ''

    # A Nav2 map's YAML file, used instead of the map topic.
    map_file: ''

    # Where the pose comes from: topic or tf.
    pose_source: topic

    # Of type PoseWithCovarianceStamped, PoseStamped or Odometry.
    pose_topic: amcl_pose

    # A Float64MultiArray with the projection's columns; empty takes the pose's x, y, z.
    state_topic: ''

    # latched, reliable or best_effort; auto matches each publisher.
    pose_qos: auto

    # The robot's frame, with pose_source tf.
    base_frame: base_link

    # [s] A pose expires after this long; 0 is never, as AMCL is silent at rest.
    pose_timeout: 0.0

    # Send goals that gather each coalition round its centre.
    goals: false

    # action (navigate_to_pose) or topic (goal_pose); auto is action if nav2_msgs is installed.
    goal_interface: auto

    # [m] Least distance between two goals; the same on all robots.
    goal_spacing: 1.0

    # [m] Goals stay this far from obstacles.
    robot_radius: 0.3

    # [m] A robot this near its goal has arrived. A goal moves only to gain this plus two blurs.
    goal_deadband: 0.6

    # [s] Least time between goals.
    goal_interval: 5.0
