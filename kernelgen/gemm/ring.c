#include "kernelgen/gemm/ring.h"

#include "kernelgen/vendor/instruction.h"

void kg_begin_ring(kg_source *source, const kg_profile *profile, const char *name)
{
    kg_begin(source, name, 2 * 128 + (profile->emulated ? 0 : 32));
    kg_define(source, "EMULATED", profile->emulated);
}

static void define_stages(kg_source *source)
{
    kg_define_text(source, "RING_SPACE",
                   "local uchar stages[EMULATED ? 1 : STAGES * STAGE + 1024]; "
                   "local ulong signals[2 * STAGES]");
    kg_define_text(source, "OPEN_RING", "open_ring(LOCAL_ADDRESS(stages), LOCAL_ADDRESS(signals))");
    kg_define_text(source, "MULTIPLIES", "(EMULATED || get_local_id(0) < 256)");
    kg_define_text(source, "COPIES", "(get_local_id(0) == 256)");
    kg_code(source, CL(
        typedef struct {
            uint base, signals;
            uint stage, parity;
            RING_STATE
        } ring;

        INLINE ring open_ring(uint stages, uint signals) {
            const uint item = get_local_id(0);
            if (item < 2 * STAGES)
                create_signal(signals + 8 * item, 1 + item % 2);
            const ring r = {(stages + 1023) & ~1023u, signals, 0, 0};
            return r;
        }

        INLINE uint stage_address(const ring *r) {
            return r->base + r->stage * STAGE;
        }

        INLINE uint filled(const ring *r) {
            return r->signals + 16 * r->stage;
        }

        INLINE uint emptied(const ring *r) {
            return filled(r) + 8;
        }

        INLINE void advance(ring *r) {
            r->stage = r->stage == STAGES - 1 ? 0 : r->stage + 1;
            r->parity ^= r->stage == 0;
        }

        INLINE void claim(const ring *r, uint bytes) {
            await(emptied(r), r->parity ^ 1);
            arrive_expecting(filled(r), bytes);
        }

        INLINE void release(uint signal) {
            if (get_local_id(0) % 128 == 0)
                arrive(signal);
        }
    ));
}

void kg_define_ring(kg_source *source, const kg_profile *profile, kg_type type, unsigned stages,
                    unsigned stage_tiles)
{
    kg_define(source, "TILE_BYTES", KG_TILE_BYTES);
    kg_define(source, "STAGES", stages);
    kg_define(source, "STAGE", stage_tiles * KG_TILE_BYTES);
    kg_define_text(source, "accumulator", type == KG_I8 ? "int" : "float");
    profile->wgmma->write(source, type);
    define_stages(source);
    kg_code(source, CL(
        /* The address, 1024 bytes from one group of 8 rows to the next, and the 128-byte swizzle,
         * as in the PTX ISA, "Matrix Descriptor Format". */
        INLINE ulong descriptor(uint address) {
            return (address & 0x3ffff) >> 4 | 1ul << 16 | 64ul << 32 | 1ul << 62;
        }

        INLINE uint own_rows(uint address) {
            return address + (uint)get_local_id(0) / 128 * (TILE_BYTES / 2);
        }

        INLINE void multiply_tiles(ring *r, accumulator *sums, bool wide, uint a, uint b,
                                   uint keep) {
            UNROLL for (uint at = 0; at < 128; at += 32) {
                if (wide)
                    wgmma256(sums, descriptor(a + at), descriptor(b + at), at ? 1 : keep);
                else
                    wgmma128(sums, descriptor(a + at), descriptor(b + at), at ? 1 : keep);
            }
        }
    ));
}
