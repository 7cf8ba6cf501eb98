# shellcheck shell=bash
# The vendors' compilers, for tools/compile-offline. Each function takes a target and a group size,
# and compiles kernel.cl in the current folder with $options. It writes the file `usage`: an item's
# registers, its bytes that are in memory instead of registers, and the group's local memory. If
# $wants_assembly is set, it also writes the file `assembly`.
: "${toolkit?}" "${scripts?}" "${options?}" "${wants_assembly?}"

# The first number that follows this pattern in a file, or 0.
number_after() {
    grep -oPm1 "$1\K\d+" "$2" || echo 0
}

# Only the parser of OpenCL C is not the driver's. With clang's optimiser and back end too, kernels
# that fit their registers on a GPU spill hundreds of bytes.
compile_nvidia() {
    local limit=(--maxntid "$2") number=${1//[^0-9]/}
    [[ ! $options =~ -cl-nv-maxrregcount=([0-9]+) ]] || limit=(--maxrregcount "${BASH_REMATCH[1]}")
    # shellcheck disable=SC2086
    clang-14 -x cl ${options/-cl-nv-maxrregcount=+([0-9])/} -Dasm=__asm__ -O2 -Xclang -disable-llvm-passes \
        -S -emit-llvm --target=nvptx64-nvidia-nvcl -march=sm_80 -nogpulib -Xclang -cl-ext=+cl_khr_fp16 -Xclang -mlink-builtin-bitcode \
        -Xclang "$toolkit/libclc/usr/lib/clc/nvptx64--nvidiacl.bc" kernel.cl -o - | sed -Ef "$scripts/llvm-7.sed" >kernel.ll
    "$toolkit/bin/nvvm" "-arch=compute_$number" <kernel.ll >kernel.ptx
    # What the library does to a binary that hides wgmma in comments.
    sed -i "s/^\.target sm_$number/.target $1/; s|//@||" kernel.ptx
    "$toolkit/bin/ptxas" -v -arch="$1" "${limit[@]}" kernel.ptx -o kernel.cubin 2>&1 | tee report
    [[ $(<report) != *serialized* ]]
    echo "$(number_after 'Used ' report) $(number_after '^ +(?=\d+ bytes stack)' report)" \
        "$(number_after ' (?=\d+ bytes smem)' report)" >usage
    [[ ! $wants_assembly ]] || "$toolkit/bin/nvdisasm" --print-code kernel.cubin >assembly
}

compile_amd() {
    # shellcheck disable=SC2086
    clang-19 -x cl $options -O3 -S --target=amdgcn-amd-amdhsa -mcpu="$1" \
        --rocm-device-lib-path="$toolkit/lib/amdgcn/bitcode" kernel.cl -o assembly
    echo "$(number_after '\.vgpr_count: +' assembly) $(number_after '\.private_segment_fixed_size: +' assembly)" \
        "$(number_after '\.group_segment_fixed_size: +' assembly)" >usage
}

# The compiler gives a thread's whole register file, which its items share. Short of registers, it
# tries again with arrays in private memory and reports no spill, so that memory counts too.
compile_intel() {
    [[ ! $wants_assembly ]] || local -x IGC_ShaderDumpEnable=1 IGC_DumpToCustomDir=$PWD/dump
    # A driver defines this for a GPU with matrix units, but ocloc does not.
    [[ $1 == tgllp ]] || options+=" -Dcl_intel_subgroup_matrix_multiply_accumulate"
    ocloc compile -file kernel.cl -device "$1" -options "$options" --format zebin -output kernel -output_no_suffix
    strings kernel | sed -n '/^kernels:/,/^kernels_misc_info:/p' >report
    local lanes spilled
    lanes=$(number_after ' simd_size: +' report)
    spilled=$(awk '/per_thread_memory_buffers:/ { inside = 1 } /^    [a-z]/ && !/per_thread_memory/ { inside = 0 }
        inside && /size:/ { bytes += $2 } END { print bytes + 0 }' report)
    local register_bytes=32
    [[ $1 != pvc ]] || register_bytes=64
    echo "$(($(number_after 'grf_count: +' report) * register_bytes / 4 / lanes)) $(((spilled + lanes - 1) / lanes))" \
        "$(number_after 'slm_size: +' report)" >usage
    [[ ! $wants_assembly ]] || grep -hv '^ *//' dump/*.asm >assembly
}

# SPIR has no builtins but the standard's, and no back end, so an old AMD GPU gives the figures.
compile_standard() {
    # shellcheck disable=SC2086
    clang-19 -x cl ${options/ -w/} --target=spir -Xclang -cl-ext=-all -Werror -pedantic -fsyntax-only kernel.cl
    compile_amd "$1"
}
