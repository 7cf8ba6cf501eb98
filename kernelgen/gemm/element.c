#include "kernelgen/gemm/element.h"

const char *kg_element_storage(kg_element element)
{
    return element == KG_ELEMENT_F32 ? "float" : element == KG_ELEMENT_F64 ? "double" : "ushort";
}

void kg_define_element(kg_source *source, kg_element element)
{
    kg_define_text(source, "stored", kg_element_storage(element));
    if (element == KG_ELEMENT_F16) {
        kg_code(source, CL(
            INLINE real widen(stored bits) {
                return vload_half(0, (const half *)&bits);
            }

            INLINE stored narrow(real x) {
                stored bits;
                vstore_half_rte(x, 0, (half *)&bits);
                return bits;
            }
        ));
    } else if (element == KG_ELEMENT_BF16) {
        kg_code(source, CL(
            INLINE real widen(stored bits) {
                return as_float((uint)bits << 16);
            }

            INLINE stored narrow(real x) {
                const uint bits = as_uint(x);
                return isnan(x) ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
            }
        ));
    } else {
        kg_define_text(source, "widen(x)", "(real)(x)");
        kg_define_text(source, "narrow(x)", "(stored)(x)");
    }
}
