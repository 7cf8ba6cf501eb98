examples = {}
foreach name : ['host_arrays', 'embedded']
  examples += {name: executable(name, name + '.c', dependencies: eigenkiln)}
endforeach
