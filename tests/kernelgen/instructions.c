#include "tests/kernelgen/instructions.h"

#include "kernelgen/vendor/amd.h"
#include "kernelgen/vendor/intel.h"
#include "kernelgen/vendor/nvidia.h"

#include <stdlib.h>
#include <string.h>

/* The lane that holds an entry, and its place in that lane's registers: of A[i][k], B[k][j] and
 * D[i][j]. The library's table says what each lane holds. This is the same documents' other
 * direction, and takes nothing from that table, so that a slip in either shows. */
typedef struct hardware {
    const kg_mma *entries[2];
    const char *builtin; /* what comes before the entry's name; NULL for PTX */
    unsigned depth;
    const char *a, *b, *d;
} hardware;

static const hardware HARDWARE[] = {
    /* clang-format off */
    {{&KG_MMA_SYNC_F16, &KG_MMA_SYNC_BF16}, NULL, 16,
     "i % 8 * 4 + k % 8 / 2, k / 8 * 4 + i / 8 * 2 + k % 2", "j * 4 + k % 8 / 2, k / 8 * 2 + k % 2",
     "i % 8 * 4 + j / 2, i / 8 * 2 + j % 2"},
    {{&KG_MMA_SYNC_K8_F16}, NULL, 8,
     "i % 8 * 4 + k / 2, i / 8 * 2 + k % 2", "j * 4 + k / 2, k % 2", "i % 8 * 4 + j / 2, i / 8 * 2 + j % 2"},
    {{&KG_MMA_SYNC_8X8_F64}, NULL, 4, "i * 4 + k, 0", "j * 4 + k, 0", "i * 4 + j / 2, j % 2"},
    {{&KG_MMA_SYNC_16X8_F64}, NULL, 8,
     "i % 8 * 4 + k % 4, k / 4 * 2 + i / 8", "j * 4 + k % 4, k / 4", "i % 8 * 4 + j / 2, i / 8 * 2 + j % 2"},
    {{&KG_MFMA_F16, &KG_MFMA_BF16}, "__builtin_amdgcn_", 16,
     "k / 4 * 16 + i, k % 4", "k / 4 * 16 + j, k % 4", "i / 4 * 16 + j, i % 4"},
    {{&KG_MFMA_F64}, "__builtin_amdgcn_", 4, "k * 16 + i, 0", "k * 16 + j, 0", "i % 4 * 16 + j, i / 4"},
    /* Each half of the wave reads its own copy of the operands. */
    {{&KG_WMMA_F16, &KG_WMMA_BF16}, "__builtin_amdgcn_", 16,
     "i % 2 * 16 + i, k", "i % 2 * 16 + j, k", "i % 2 * 16 + j, i / 2"},
    {{&KG_WMMA_GFX12_F16, &KG_WMMA_GFX12_BF16}, "__builtin_amdgcn_", 16,
     "k / 4 % 2 * 16 + i, k / 8 * 4 + k % 4", "k / 4 % 2 * 16 + j, k / 8 * 4 + k % 4", "i / 8 * 16 + j, i % 8"},
    {{&KG_DPAS_8_F16, &KG_DPAS_8_BF16}, "intel_sub_group_", 16, "k / 2, 2 * i + k % 2", "j, k", "j, i"},
    {{&KG_DPAS_16_F16, &KG_DPAS_16_BF16}, "intel_sub_group_", 16, "k, i", "j, k", "j, i"},

    {{&KG_MMA_SYNC_I8}, NULL, 32,
     "i % 8 * 4 + k % 16 / 4, k / 16 * 8 + i / 8 * 4 + k % 4", "j * 4 + k % 16 / 4, k / 16 * 4 + k % 4",
     "i % 8 * 4 + j / 2, i / 8 * 2 + j % 2"},
    {{&KG_MMA_SYNC_8X8_I8}, NULL, 16, "i * 4 + k / 4, k % 4", "j * 4 + k / 4, k % 4", "i * 4 + j / 2, j % 2"},
    {{&KG_MFMA_K16_I8}, "__builtin_amdgcn_", 16,
     "k / 4 * 16 + i, k % 4", "k / 4 * 16 + j, k % 4", "i / 4 * 16 + j, i % 4"},
    {{&KG_MFMA_K32_I8}, "__builtin_amdgcn_", 32,
     "k / 8 * 16 + i, k % 8", "k / 8 * 16 + j, k % 8", "i / 4 * 16 + j, i % 4"},
    {{&KG_WMMA_I8}, "__builtin_amdgcn_", 16, "i % 2 * 16 + i, k", "i % 2 * 16 + j, k", "i % 2 * 16 + j, i / 2"},
    {{&KG_WMMA_GFX12_I8}, "__builtin_amdgcn_", 16,
     "k / 8 * 16 + i, k % 8", "k / 8 * 16 + j, k % 8", "i / 8 * 16 + j, i % 8"},
    {{&KG_DPAS_8_I8}, "intel_sub_group_", 32, "k / 4, 4 * i + k % 4", "j, k", "j, i"},
    {{&KG_DPAS_16_I8}, "intel_sub_group_", 32, "k / 2, 2 * i + k % 2", "j, k", "j, i"},
    /* clang-format on */
};

static const hardware *hardware_of(const kg_mma *mma, const kg_mma **entry)
{
    for (size_t i = 0; i < 2 * sizeof HARDWARE / sizeof *HARDWARE; i++) {
        *entry = HARDWARE[i / 2].entries[i % 2];
        if (*entry && strcmp((*entry)->name, mma->name) == 0 && (*entry)->lanes == mma->lanes)
            return &HARDWARE[i / 2];
    }
    abort();
}

/* A builtin gets its arguments from the library's own code. */
static void take_registers(kg_source *source, const hardware *model, const kg_mma *entry)
{
    kg_code(source, CL(word held[2][8] __attribute__((aligned(32))) = {{0}};));
    if (!model->builtin) {
        kg_code(source,
                CL(
            for (uint w = 0; w < A_WORDS; w++)
                held[0][w] = a[w];
            for (uint w = 0; w < B_WORDS; w++)
                held[1][w] = b[w];
        ));
        return;
    }
    kg_print(source,
             "#define half4 short4\n#define half8 short8\n#define half16 short16\n"
             "#define get_sub_group_local_id() ((uint)get_local_id(0) %% LANES)\n"
             "#define HOLD(i, x, words) vstore##words(as_uint##words(x), 0, held[i])\n"
             "#define %s%s(%s) ",
             model->builtin, entry->name,
             strstr(entry->name, "mfma")  ? "x, y, sums, cbsz, abid, blgp"
             : strstr(entry->name, "iu8") ? "x_is_signed, x, y_is_signed, y, sums, clamp"
                                          : "x, y, sums");
    if (entry->words == 1)
        kg_print(source, "(held[0][0] = x, held[1][0] = y, sums)\n");
    else
        kg_print(source, "(HOLD(0, x, %u), HOLD(1, y, %u), sums)\n",
                 entry->spreads_a ? entry->words * 8 / entry->lanes : entry->words, entry->words);
    entry->write(source, entry);
    kg_print(source, "#undef half4\n#undef half8\n#undef half16\n");
}

static void emulate(kg_source *source, const kg_mma *mma, bool flushing)
{
    const kg_mma *entry = NULL;
    const hardware *model = hardware_of(mma, &entry);
    take_registers(source, model, entry);
    kg_define(source, "MMA_TERMS", model->depth);
    kg_define(source, "FLUSHING", flushing && kg_bytes(mma->type) == 2);
    kg_define(source, "PLACES", 32 / kg_bytes(mma->type));
    /* PoCL reads a half as a short, which may not alias a word. */
    kg_define_text(source, "HELD(m, place)",
                   mma->type == KG_F64  ? "held[m][place]"
                   : mma->type == KG_I8 ? "(char)(held[m][place / 4] >> place % 4 * 8)"
                   : mma->type == KG_BF16
                       ? "as_float(held[m][place / 2] >> place % 2 * 16 << 16)"
                       : "({ const ushort bits = held[m][place / 2] >> place % 2 * 16; "
                         "vload_half(0, (const half *)&bits); })");
    kg_define_text(source, "AT(m, lane, place)", "team[((lane) * 3 + m) * PLACES + (place)]");
    kg_print(source, "#define A AT(0, %s)\n#define B AT(1, %s)\n#define D AT(2, %s)\n", model->a,
             model->b, model->d);
    kg_code(source, CL(
        const uint own = get_local_id(0) % LANES;
        local accumulator *team =
            (local accumulator *)lane_space + (get_local_id(0) - own) * 3 * PLACES;
        for (uint m = 0; m < 2; m++)
            for (uint place = 0;
                 place < (m ? B_WORDS : A_WORDS) * PLACES / (sizeof(word) == 8 ? 4 : 8); place++)
                AT(m, own, place) =
                    FLUSHING && fabs((real)HELD(m, place)) < 0x1p-14f ? 0 : HELD(m, place);
        for (uint s = 0; s < MMA_SUMS; s++)
            AT(2, own, s) = sums[s];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint s = 0; s < MMA_SUMS; s++) {
            const uint i = (s * LANES + own) / MMA_COLUMNS, j = (s * LANES + own) % MMA_COLUMNS;
            accumulator total = 0;
            for (uint k = 0; k < MMA_TERMS; k++)
                total += A * B;
            D += total;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint s = 0; s < MMA_SUMS; s++)
            sums[s] = AT(2, own, s);
    ));
    kg_print(source, "#undef A\n#undef B\n#undef D\n#undef AT\n");
}

static void write_faithful(kg_source *source, const kg_mma *mma)
{
    emulate(source, mma, false);
}

static void write_flushing(kg_source *source, const kg_mma *mma)
{
    emulate(source, mma, true);
}

static void write_stub(kg_source *source, const kg_mma *mma)
{
    (void)mma;
    kg_code(source, CL(sums[0] += (a[0] != b[0]) + (a[A_WORDS - 1] != b[B_WORDS - 1]);));
}

kg_mma emulated_instruction(const kg_mma *mma, stand_in kind)
{
    kg_mma emulated = *mma;
    emulated.write = kind == STUB ? write_stub : kind == FLUSHING ? write_flushing : write_faithful;
    emulated.lane_space =
        kind == STUB ? 0 : 3 * (mma->type == KG_F64 ? 8 : 32 / kg_bytes(mma->type));
    return emulated;
}

/* A copy only notes where each 16 KiB of the ring came from, and the instruction reads from there.
 */
static void write_ring(kg_source *source)
{
    kg_print(source,
             "#define LOCAL_ADDRESS(pointer) 0\n"
             "#define RING_STATE global const uchar *pages[16];\n"
             "#define copy_async(to, from, bytes, signal) note_copy(r->pages, to, from, bytes)\n"
             "#define wgmma128(sums, a, b, keep) wgmma(r->pages, sums, 64, a, b, keep)\n"
             "#define wgmma256(sums, a, b, keep) wgmma(r->pages, sums, 128, a, b, keep)\n"
             "#define sync_warp() barrier(CLK_LOCAL_MEM_FENCE)\n");
    static const char *const idle[] = {
        "create_signal(signal, arrivals)", "arrive(signal)",       "await(signal, parity)",
        "arrive_expecting(signal, bytes)", "wgmma_begin()",        "wgmma_end()",
        "wgmma128_finish(sums)",           "wgmma256_finish(sums)"};
    for (size_t i = 0; i < sizeof idle / sizeof *idle; i++)
        kg_define_text(source, idle[i], "(void)0");
    kg_code(source, CL(
        INLINE void note_copy(global const uchar **pages, uint to, global const void *from,
                              uint bytes) {
            for (uint at = 0; at < bytes; at += 16384)
                pages[(to + at) / 16384] = (global const uchar *)from + at;
        }
    ));
}

/* From the PTX ISA: "Matrix Descriptor Format", "Shared Memory Matrix Layout" for K-major operands,
 * and the fragments of wgmma's D. */
static void write_wgmma(kg_source *source, kg_type type)
{
    write_ring(source);
    kg_define_text(source, "term", type == KG_I8 ? "int" : "float");
    kg_define_text(source, "term8", type == KG_I8 ? "int8" : "float8");
    kg_define(source, "TERM_BYTES", kg_bytes(type));
    kg_define_text(source, "EIGHT_TERMS(at)",
                   type == KG_I8 ? "convert_int8(vload8(0, (global const char *)(at)))"
                   : type == KG_F16
                       ? "vload_half8(0, (global const half *)(at))"
                       : "as_float8(convert_uint8(vload8(0, (global const ushort *)(at))) << 16)");
    kg_code(source, CL(
        INLINE term8 terms_of(global const uchar **pages, ulong descriptor, uint row, uint k) {
            const uint start = (descriptor & 0x3fff) << 4;
            const uint stride = (descriptor >> 32 & 0x3fff) << 4;
            const uint mode = descriptor >> 62, width = mode ? 256 >> mode : 16;
            uint address = start + row / 8 * stride + row % 8 * width + TERM_BYTES * k;
            address ^= address >> 3 & (width - 16);
            return EIGHT_TERMS(pages[address / 16384] + address % 16384);
        }

        __attribute__((noinline))
        void multiply_fragment(global const uchar **pages, term *sums, uint count, ulong a,
                               ulong b, uint keep, uint own) {
            for (uint s = 0; s < count; s++) {
                const uint i = own / 32 * 16 + own % 32 / 4 + s / 2 % 2 * 8;
                const uint j = s / 4 * 8 + own % 4 * 2 + s % 2;
                term8 x = 0;
                UNROLL for (uint k = 0; k < 32 / TERM_BYTES; k += 8)
                    x += terms_of(pages, a, i, k) * terms_of(pages, b, j, k);
                x.lo += x.hi;
                sums[s] = (keep ? sums[s] : 0) + (x.s0 + x.s1 + x.s2 + x.s3);
            }
        }
    ));
    kg_define_text(source, "wgmma(pages, sums, count, a, b, keep)",
                   "multiply_fragment(pages, sums, count, a, b, keep, get_local_id(0) % 128)");
}

static void write_wgmma_stub(kg_source *source, kg_type type)
{
    (void)type;
    write_ring(source);
    kg_define_text(source, "wgmma(pages, sums, count, a, b, keep)", "(void)0");
}

const kg_wgmma *emulated_wgmma(stand_in kind)
{
    static const kg_wgmma faithful = {write_wgmma}, stub = {write_wgmma_stub};
    return kind == STUB ? &stub : &faithful;
}
