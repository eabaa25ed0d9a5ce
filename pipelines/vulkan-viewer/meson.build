# The viewer does not link GStreamer's Vulkan library, but only with it can Cameo's device present.
viewer_deps = [cameo_lib_dep, vulkan_loader_dep]
foreach name : ['gstreamer-app-1.0', 'xcb']
  viewer_deps += dependency(name, required: false, include_type: 'system')
endforeach
foreach part : viewer_deps + [gst_vulkan_dep]
  if not part.found()
    subdir_done()
  endif
endforeach

viewer_shaders = []
foreach name : ['viewer.vert', 'viewer.frag']
  viewer_shaders += custom_target(
    input: name,
    output: name + '.inc',
    command: [glslc, '--target-env=vulkan1.1', '-Werror', '-mfmt=c', '-o', '@OUTPUT@', '@INPUT@'],
  )
endforeach

executable(
  'vulkan-viewer',
  'frame.cpp', 'main.cpp', 'painter.cpp', 'renderer.cpp', 'swapchain.cpp', 'window.cpp',
  viewer_shaders,
  cpp_args: ['-DVK_USE_PLATFORM_XCB_KHR', '-DVULKAN_HPP_NO_STRUCT_CONSTRUCTORS'],
  dependencies: viewer_deps,
)
