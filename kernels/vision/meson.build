vision_sources = []
foreach family : kernel_families
  subdir(family)
endforeach

vision_dep = declare_dependency(
  link_with: static_library(
    'cameo-vision',
    'head_cover.cpp', 'landmarker.cpp', 'model_path.cpp', 'model_runner.cpp', 'overlay.cpp',
    'pose_detector.cpp', 'pose_tracker.cpp', 'shared_model.cpp', vision_sources,
    dependencies: infer_dep,
    kwargs: kernel_options,
  ),
  dependencies: infer_dep,
)
