vision_dep = declare_dependency(
  link_with: static_library(
    'cameo-vision',
    'compositor.cpp', 'head_cover.cpp', 'landmarker.cpp', 'masks.cpp', 'overlay.cpp',
    'pose_detector.cpp', 'pose_tracker.cpp', 'segmenter.cpp',
    dependencies: infer_dep,
    kwargs: kernel_options,
  ),
  dependencies: infer_dep,
)
