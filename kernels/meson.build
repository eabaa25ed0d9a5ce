# One static library for each layer. A layer sees only those that it names as dependencies.
kernel_options = {
  'include_directories': root_include,
  'gnu_symbol_visibility': 'inlineshidden',
  'pic': true,
}

# Each of these has a folder in cpu/, vulkan/ and vision/.
kernel_families = ['composite', 'matte', 'measure']

subdir('core')
subdir('reference')
subdir('cpu')
subdir('vulkan')
subdir('infer')
subdir('vision')
