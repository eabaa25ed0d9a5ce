wanted = get_option('tests').require(has_vulkan, error_message: 'the tests need -Dvulkan')

test_parts = []
foreach name : ['gtest_main', 'gmock']
  test_parts += dependency(name, required: wanted, include_type: 'system')
endforeach

# OpenCV is an independent oracle. Its pkg-config file would link every module, and Debian ships it
# only with all of them, so the two that the tests use are found by hand.
opencv_parts = []
foreach name : ['opencv_core', 'opencv_imgproc']
  opencv_parts += cxx.find_library(name, required: wanted)
endforeach
opencv_headers = []
foreach folder : [get_option('prefix') / 'include' / 'opencv4', '/usr/include/opencv4']
  if opencv_headers.length() == 0 and fs.is_file(folder / 'opencv2' / 'imgproc.hpp')
    opencv_headers += include_directories(folder, is_system: true)
  endif
endforeach

foreach part : test_parts + opencv_parts
  if not part.found()
    subdir_done()
  endif
endforeach
if not cxx.has_header('opencv2/imgproc.hpp', include_directories: opencv_headers, required: wanted)
  subdir_done()
endif

gtest_dep = declare_dependency(dependencies: test_parts)
opencv_dep = declare_dependency(include_directories: opencv_headers, dependencies: opencv_parts)
test_support_dep = declare_dependency(include_directories: root_include, dependencies: gtest_dep)

# The time goes into the kernels, which keep the project's optimisation. GoogleTest's macros compile
# several times as fast at this level, or under a sanitizer at the next one down.
quick_compile = [get_option('b_sanitize') == 'none' ? 'optimization=1' : 'optimization=0']
# The cases of elements only wait for the plugin.
unoptimised = ['optimization=0']

model_file_dep = declare_dependency(
  link_with: static_library(
    'model-file', 'kernels/nn/model_file.cpp', 'kernels/nn/sample_models.cpp', tflite_header,
    include_directories: root_include,
    override_options: quick_compile,
  ),
  sources: tflite_header,
  include_directories: root_include,
)

subdir('kernels')

json_dep = dependency('nlohmann_json', required: wanted, include_type: 'system')
if not json_dep.found()
  subdir_done()
endif

foreach folder : ['sanitizers', 'elements', 'guest', 'bench', 'fuzz', 'runtimes', 'tools', 'install',
                  'profiles', 'vulkan']
  subdir(folder)
endforeach
