tests += {
  'symm/command': [array_files],
  'symm/functions': [internals],
  'symm/general': [internals],
  'symm/runs': [eigenkiln],
  'symm/shapes': [internals],
}
