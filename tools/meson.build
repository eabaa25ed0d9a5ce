json_dep = dependency('nlohmann_json', required: get_option('command'), include_type: 'system')
has_command = json_dep.found()
has_ffmpeg = false
if not has_command
  subdir_done()
endif

diagnosis_dep = declare_dependency(
  link_with: static_library(
    'cameo-diagnosis',
    'command/diagnosis/difference.cpp',
    'command/diagnosis/networks.cpp',
    'command/diagnosis/timing.cpp',
    dependencies: [vision_dep, vulkan_dep],
    override_options: ['optimization=2'],
  ),
  dependencies: [vision_dep, vulkan_dep],
)

# None of it needs speed, and JSON compiles twice as fast at this level.
command = static_library(
  'cameo-command',
  'command/bench.cpp',
  'command/devices.cpp',
  'command/inspect.cpp',
  'command/main.cpp',
  'command/model_kind.cpp',
  'command/options.cpp',
  'command/output.cpp',
  'command/report/charts.cpp',
  'command/report/page.cpp',
  'command/report/reader.cpp',
  'command/report/report.cpp',
  'command/report/run.cpp',
  'command/selection.cpp',
  'command/selftest.cpp',
  cpp_args: ['-DCAMEO_VERSION="@0@"'.format(meson.project_version()),
             '-DCAMEO_GST_VULKAN=@0@'.format(gst_vulkan_dep.found())],
  dependencies: [json_dep, diagnosis_dep, cpu_dep, vulkan_dep],
  cpp_pch: '../pch/standard_pch.h',
  override_options: ['optimization=1'],
)

# GStreamer's muxers lose chapters, rotation and WebM's alpha, so `cameo apply` leaves files to FFmpeg.
ffmpeg_deps = []
foreach name, version : {'libavformat': '59.27', 'libavcodec': '59.37', 'libavfilter': '8.44',
                         'libavutil': '57.28'}
  ffmpeg_deps += dependency(name, version: '>= ' + version, required: get_option('ffmpeg'),
                            include_type: 'system')
endforeach
has_ffmpeg = ffmpeg_deps[0].found() and ffmpeg_deps[2].found()
apply_sources = has_ffmpeg ? files(
  'command/apply/apply.cpp',
  'command/apply/containers.cpp',
  'command/apply/ffmpeg.cpp',
  'command/apply/input.cpp',
  'command/apply/look_back.cpp',
  'command/apply/output_file.cpp',
  'command/apply/runner.cpp',
  'command/apply/tracks.cpp',
  'command/apply/video_encoder.cpp',
  'command/apply/video_plan.cpp',
) : files('command/apply/absent.cpp')

executable(
  'cameo',
  apply_sources,
  'command/live/camera.cpp',
  'command/live/display.cpp',
  'command/live/live.cpp',
  'command/media/check.cpp',
  'command/media/effect.cpp',
  'command/media/file_check.cpp',
  'command/media/gstreamer.cpp',
  'command/media/player.cpp',
  'command/media/timing.cpp',
  include_directories: root_include,
  dependencies: [json_dep, gst_deps, ffmpeg_deps],
  link_whole: command,
  cpp_pch: '../pch/gst_pch.h',
  override_options: ['optimization=1'],
  install: true,
)
install_data('cameo-archive', install_dir: get_option('bindir'), install_mode: 'rwxr-xr-x')
install_man('cameo.1', 'cameo-archive.1')

# The same program, for a machine that has only the C library and the Vulkan loader.
executable(
  'cameo-portable',
  'command/apply/absent.cpp',
  'command/media/absent.cpp',
  'command/portable.cpp',
  include_directories: root_include,
  cpp_args: highway_args,
  dependencies: [highway_dep.partial_dependency(compile_args: true),
                 dependency('minizip', static: true, include_type: 'system')],
  link_whole: command,
  link_args: ['-static-libstdc++', '-static-libgcc'],
)
