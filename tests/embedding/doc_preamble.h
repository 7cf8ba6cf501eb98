/* What a block of C in the manual may use without declaring it, beside every public header and
 * `plan`. tools/check-docs compiles the blocks. */
#include <stdio.h>
#include <stdlib.h>

extern ekiln_context *context;
extern ekiln_launch launch;
extern ekiln_view a, b, c;
extern struct ekiln_symm_function *function;

extern cl_context opencl;
extern cl_command_queue queue;
extern cl_mem buffer;
extern cl_event uploaded;

extern double alpha, beta;
extern size_t tokens;
extern const char *your_kernel;
