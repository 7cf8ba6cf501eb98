/* Which profile a device gets, from answers in the form that each driver gives them. */
#include "kernelgen/vendor/mma.h"
#include "kernelgen/vendor/profiles.h"
#include "tests/support/fixture.h"

#define ROCM "3614.0 (HSA1.1,LC)", "cl_khr_fp64 cl_amd_device_attribute_query"
#define INTEL "cl_intel_subgroups_short cl_intel_subgroups cl_intel_required_subgroup_size"
#define WITH_DPAS INTEL " cl_intel_subgroup_matrix_multiply_accumulate"

typedef struct expectation {
    const char *profile;
    kg_vendor vendor;
    unsigned lanes, compute_units;
    const char *instruction; /* part of the name of the one for halves */
    kg_device_facts facts;
} expectation;

static const expectation DEVICES[] = {
    /* clang-format off */
    {"amd-gfx90a",  KG_AMD, 64, 104, "mfma", {"gfx90a:sramecc+:xnack-", ROCM, false, true, 104, 256, 65536, .amd_wavefront = 64}},
    {"amd-gfx942",  KG_AMD, 64, 228, "mfma", {"gfx942:sramecc+:xnack-", ROCM, false, true, 228, 256, 65536, .amd_wavefront = 64}},
    {"amd-gfx1100", KG_AMD, 32, 30, "wmma", {"gfx1101", "3617.0 (PAL,LC)", "", false, true, 30, 256, 65536, .amd_wavefront = 32}},
    {"amd-gfx1201", KG_AMD, 32, 32, "gfx12", {"gfx1201", ROCM, false, true, 32, 256, 65536, .amd_wavefront = 32}},
    /* RDNA 3 in waves of 64, RDNA 2 and CDNA 1 have other instructions, or none. */
    {"amd", KG_AMD, 64, 48, NULL, {"gfx1100", ROCM, false, true, 48, 256, 65536, .amd_wavefront = 64}},
    {"amd", KG_AMD, 32, 40, NULL, {"gfx1030", ROCM, false, true, 40, 256, 65536, .amd_wavefront = 32}},
    {"amd", KG_AMD, 64, 120, NULL, {"gfx908:sramecc+:xnack-", ROCM, false, true, 120, 256, 65536, .amd_wavefront = 64}},
    /* These compilers have none of the builtins. */
    {"opencl-1.2", KG_NO_VENDOR, 0, 64, NULL, {"gfx900", "3075.13 (PAL,HSAIL)", "", false, true, 64, 256, 32768, .amd_wavefront = 64}},
    {"opencl-1.2", KG_NO_VENDOR, 0, 96, NULL, {"AMD Radeon RX 7900 XTX (radeonsi, navi31)", "24.2.8", "cl_khr_icd", false, false, 96, 1024, 65536}},

    {"intel-arc", KG_INTEL, 8, 32, "mad_k16", {"Intel(R) Arc(TM) A770 Graphics", "24.39", WITH_DPAS, false, false, 512, 1024, 65536, .intel_least_sub_group = 8}},
    {"intel-max", KG_INTEL, 16, 56, "mad_k16", {"Intel(R) Data Center GPU Max 1100", "24.39", WITH_DPAS " ", false, true, 448, 1024, 131072, .intel_least_sub_group = 16}},
    {"intel-xe",  KG_INTEL, 8, 6, NULL, {"Intel(R) Iris(R) Xe Graphics", "24.39", INTEL, false, false, 96, 512, 65536, .intel_least_sub_group = 8}},
    /* A longer name is another extension. */
    {"intel-xe",  KG_INTEL, 8, 8, NULL, {"Intel(R) Arc(TM) Graphics", "24.39", WITH_DPAS "_tf32", false, true, 128, 1024, 65536, .intel_least_sub_group = 8}},
    {"cpu",       KG_INTEL, 0, 16, NULL, {"A CPU", "2025.20", INTEL, true, true, 16, 8192, 262144, .intel_least_sub_group = 4}},
    {"opencl-1.2", KG_NO_VENDOR, 0, 2, NULL, {"llvmpipe (LLVM 15.0.6, 256 bits)", "22.3.6", "", true, false, 2, 1024, 32768}},

    {"nvidia",      KG_NVIDIA, 32, 24, NULL, {"NVIDIA GeForce GTX 1660 Ti", "580", "", false, true, 24, 1024, 49152, 75}},
    {"nvidia-sm75", KG_NVIDIA, 32, 40, "m16n8k8", {"Tesla T4", "580", "", false, true, 40, 1024, 49152, 75}},
    {"nvidia-sm80", KG_NVIDIA, 32, 128, "m16n8k16", {"NVIDIA GeForce RTX 4090", "580", "", false, true, 128, 1024, 49152, 89}},
    {"nvidia-sm80", KG_NVIDIA, 32, 170, "m16n8k16", {"NVIDIA GeForce RTX 5090", "580", "", false, true, 170, 1024, 49152, 120}},
    {"nvidia-sm90", KG_NVIDIA, 32, 114, "m16n8k16", {"NVIDIA H100 PCIe", "580", "", false, true, 114, 1024, 49152, 90}},
    /* clang-format on */
};

static void each_device_gets_its_profile(void **state)
{
    (void)state;
    for (size_t i = 0; i < sizeof DEVICES / sizeof *DEVICES; i++) {
        const expectation *wanted = &DEVICES[i];
        const kg_profile found = kg_profile_of(&wanted->facts);
        assert_string_equal(found.name, wanted->profile);
        assert_int_equal(found.vendor, wanted->vendor);
        assert_int_equal(found.lanes, wanted->lanes);
        assert_int_equal(found.compute_units, wanted->compute_units);
        assert_int_equal(found.has_f64, wanted->facts.has_f64);
        assert_int_equal(found.max_group_size, wanted->facts.max_group_size);
        assert_int_equal(found.wgmma != NULL, wanted->facts.nvidia_sm == 90);
        assert_int_equal(found.local_bytes, found.wgmma ? 227 * 1024 : wanted->facts.local_bytes);
        assert_int_equal(found.units[KG_F16] != NULL, wanted->instruction != NULL);
        if (found.units[KG_F16] && wanted->instruction) {
            assert_non_null(strstr(found.units[KG_F16]->name, wanted->instruction));
            assert_int_equal(found.units[KG_F16]->lanes, found.lanes);
        }
    }
}

static void every_vendors_profile_is_detected(void **state)
{
    (void)state;
    for (const kg_profile *named = KG_PROFILES; named->name; named++) {
        size_t devices = 0;
        for (size_t i = 0; i < sizeof DEVICES / sizeof *DEVICES; i++)
            devices += strcmp(kg_profile_of(&DEVICES[i].facts).name, named->name) == 0;
        assert_true(devices > 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_device_gets_its_profile),
        cmocka_unit_test(every_vendors_profile_is_detected),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
