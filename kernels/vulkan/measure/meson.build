vulkan_sources += files('measure.cpp')
foreach name : ['count_words', 'fingerprint', 'survey']
  vulkan_sources += custom_target(input: name + '.comp', kwargs: compile_shader)
endforeach
