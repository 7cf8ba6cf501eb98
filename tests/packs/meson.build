tests += {
  'packs/command': [array_files],
  'packs/coverage': [internals],
  'packs/formats': [internals],
  'packs/prebuild': [internals],
}
