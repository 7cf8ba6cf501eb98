#include "algebra.h"

#include <stdlib.h>

enum {
    PARTS = 4096
};

static const char *source =
    "kernel void multiply(global float *out, global uint *starts, global uint *columns,\n"
    "                     global float *values, global float *x) {\n"
    "    float sum = 0;\n"
    "    for (uint k = starts[get_global_id(0)]; k < starts[get_global_id(0) + 1]; k++)\n"
    "        sum += values[k] * x[columns[k]];\n"
    "    out[get_global_id(0)] = sum;\n"
    "}\n"
    "kernel void combine(global float *out, global float *x, global float *y, global float *z,\n"
    "                    float4 by) {\n"
    "    const size_t i = get_global_id(0);\n"
    "    out[i] = by.x * x[i] + by.y * y[i] + by.z * z[i];\n"
    "}\n"
    "kernel void dot_parts(global float *out, global float *x, global float *y, uint length) {\n"
    "    float sum = 0;\n"
    "    for (uint i = get_global_id(0); i < length; i += get_global_size(0))\n"
    "        sum += x[i] * y[i];\n"
    "    out[get_global_id(0)] = sum;\n"
    "}\n";

static struct {
    cl_context opencl;
    cl_command_queue queue;
    cl_kernel multiply, combine, dot;
    vector parts;
} device;

cl_command_queue open_algebra(ekiln_context *context)
{
    ekiln_device_info info = EKILN_DEVICE_INFO_INIT;
    require(!ekiln_context_describe(context, &info), "describe the device");
    device.opencl = ekiln_context_opencl(context);
    device.queue = clCreateCommandQueue(device.opencl, info.id, 0, NULL);
    cl_program program = clCreateProgramWithSource(device.opencl, 1, &source, NULL, NULL);
    require(!clBuildProgram(program, 1, &info.id, "", NULL, NULL), "build the solver's kernels");
    device.multiply = clCreateKernel(program, "multiply", NULL);
    device.combine = clCreateKernel(program, "combine", NULL);
    device.dot = clCreateKernel(program, "dot_parts", NULL);
    device.parts = new_vector(NULL, PARTS);
    return device.queue;
}

/* Frees the data, which has a spare word. */
static cl_mem upload(void *data, size_t words)
{
    cl_mem memory =
        clCreateBuffer(device.opencl, CL_MEM_COPY_HOST_PTR, 4 * (words + 1), data, NULL);
    require(memory, "allocate on the device");
    free(data);
    return memory;
}

vector new_vector(const double *values, size_t length)
{
    float *floats = zeros(length, sizeof *floats);
    for (size_t i = 0; values && i < length; i++)
        floats[i] = (float)values[i];
    return (vector){upload(floats, length), length};
}

float *read_vector(vector x)
{
    float *values = zeros(x.length, sizeof *values);
    require(!clEnqueueReadBuffer(device.queue, x.memory, CL_TRUE, 0, x.length * sizeof *values,
                                 values, 0, NULL, NULL),
            "read from the device");
    return values;
}

sparse new_sparse(const entry *entries, size_t count, size_t rows, bool transposed)
{
    cl_uint *starts = zeros(rows, sizeof *starts);
    cl_uint *columns = zeros(count, sizeof *columns);
    float *values = zeros(count, sizeof *values);
    for (const entry *e = entries; e < entries + count; e++)
        starts[transposed ? e->column : e->row]++;
    for (size_t i = 0; i < rows; i++)
        starts[i + 1] += starts[i];
    for (const entry *e = entries; e < entries + count; e++) {
        const cl_uint at = --starts[transposed ? e->column : e->row];
        columns[at] = (cl_uint)(transposed ? e->row : e->column);
        values[at] = (float)e->value;
    }
    return (sparse){upload(starts, rows), upload(columns, count), upload(values, count)};
}

static int by_column(const void *a, const void *b)
{
    const entry *x = a;
    const entry *y = b;
    return (x->column > y->column) - (x->column < y->column);
}

/* Gauss-Jordan in place, which a positive definite matrix allows with no pivoting. */
static void invert(double *a, size_t n)
{
    for (size_t k = 0; k < n; k++) {
        double *pivot_row = a + k * n;
        const double pivot = pivot_row[k];
        require(pivot > 1e-12, "solve with constraints that depend on each other");
        pivot_row[k] = 1;
        for (size_t j = 0; j < n; j++)
            pivot_row[j] /= pivot;
        for (double *row = a; row < a + n * n; row += n) {
            const double factor = row == pivot_row ? 0 : row[k];
            row[k] -= factor;
            for (size_t j = 0; j < n && factor != 0; j++)
                row[j] -= factor * pivot_row[j];
        }
    }
}

sparse inverse_gram(entry *entries, size_t count, size_t rows)
{
    double *gram = zeros(rows * rows, sizeof *gram);
    qsort(entries, count, sizeof *entries, by_column);
    for (const entry *e = entries, *first = e; e < entries + count; e++) {
        first = first->column == e->column ? first : e;
        for (const entry *other = first; other < entries + count && other->column == e->column;
             other++)
            gram[e->row * rows + other->row] += e->value * other->value;
    }
    invert(gram, rows);
    entry *kept = zeros(rows * rows, sizeof *kept);
    size_t kept_count = 0;
    for (size_t i = 0; i < rows * rows; i++)
        if (gram[i] != 0)
            kept[kept_count++] = (entry){i / rows, i % rows, gram[i]};
    const sparse inverse = new_sparse(kept, kept_count, rows, false);
    free(kept);
    free(gram);
    return inverse;
}

/* The buffers, then one number if it has a size. */
static void launch(cl_kernel kernel, size_t items, const cl_mem *buffers, cl_uint count,
                   size_t size, const void *number)
{
    for (cl_uint i = 0; i < count; i++)
        clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[i]);
    if (size)
        clSetKernelArg(kernel, count, size, number);
    require(!clEnqueueNDRangeKernel(device.queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL),
            "launch a kernel");
}

void multiply(vector out, sparse matrix, vector x)
{
    launch(device.multiply, out.length,
           (cl_mem[]){out.memory, matrix.starts, matrix.columns, matrix.values, x.memory}, 5, 0,
           NULL);
}

void combine(vector out, double a, vector x, double b, vector y, double c, vector z)
{
    const float by[4] = {(float)a, (float)b, (float)c};
    launch(device.combine, out.length, (cl_mem[]){out.memory, x.memory, y.memory, z.memory}, 4,
           sizeof by, by);
}

double dot(vector x, vector y)
{
    launch(device.dot, PARTS, (cl_mem[]){device.parts.memory, x.memory, y.memory}, 3,
           sizeof(cl_uint), &(cl_uint){(cl_uint)x.length});
    float *parts = read_vector(device.parts);
    double sum = 0;
    for (size_t i = 0; i < PARTS; i++)
        sum += parts[i];
    free(parts);
    return sum;
}
