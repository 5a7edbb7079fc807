/**:
  ros__parameters:
    format: 1

    # Coalitions to form; auto finds the number.
    clusters: auto

    # [arena units] With clusters auto, closer groups form one coalition; auto is a tenth of the
    # arena's longer side.
    min_separation: auto

    # [arena units] Mean random offset that hides a robot's position; auto is 2 percent of the
    # arena's longer side, and 0 switches it off.
    blur: auto

    # Spread one table; when off, every robot keeps its own decoder's answer.
    agreement: true

    # Numbers in a measurement (even); auto follows clusters.
    sketch_size: auto

    # onnx or torchscript for the shipped model, or a .onnx or .pt file.
    decoder: onnx

    # [s] Time between a robot's steps.
    period: 0.1
