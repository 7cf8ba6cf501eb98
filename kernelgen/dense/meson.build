kernelgen_sources += files(
)
