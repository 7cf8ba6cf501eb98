#include "src/ops/psd/single.h"

#include "src/ops/psd/project.h"
#include "src/ops/psd/warm.h"
#include "src/runtime/kernel.h"

#include <float.h>

ekiln_view ek_repack(ekiln_psd *plan, const ekiln_view *vector, uint64_t offset, bool packs)
{
    const bool f64 = ek_plan_holds_f64(plan);
    const size_t largest = plan->members.order;
    const ekiln_view matrix = {.buffer = ek_reserve(&plan->stream, &plan->unpacked,
                                                    largest * largest * ek_real_bytes(f64)),
                               .leading = plan->order};
    EK_LAUNCH(&plan->stream, kg_repack, &(kg_members_spec){.element_f64 = f64}, plan->order,
              ek_uint(plan->order), ek_uint(plan->members.upper), ek_uint(packs),
              ek_mem(vector->buffer), ek_ulong(vector->offset + offset), ek_mem(matrix.buffer));
    return matrix;
}

static ekiln_status project(ekiln_psd *plan, const ek_request *run, size_t slot,
                            ekiln_psd_report *report)
{
    const ek_members *members = &plan->members;
    const uint64_t offset = ek_member_at(members, slot).offset;
    ek_problem problem = {
        ek_plan_operand(plan), run->result, run->tolerance, &run->launch, slot,
        .caller_exponent = run->narrowed ? (int)plan->host_narrowing[slot][0] : 0,
        .input_error = run->narrowed ? plan->host_narrowing[slot][1] : 0,
        /* Each step adds a small number to the seed, so the caller's seeds are spread far apart. */
        .seed = plan->options.seed * 0x9e3779b97f4a7c15U,
        .warm =
            plan->warm && slot >= members->together ? &plan->warm[slot - members->together] : NULL};
    if (!members->cones) {
        problem.b.view = run->a;
        problem.b.view.offset += offset * run->a.stride;
        problem.result.offset += offset * run->result.stride;
        return ek_project(plan, &problem, report);
    }
    problem.b.view = problem.result = ek_repack(plan, &run->a, offset, false);
    problem.input_rounding = (problem.b.f64 ? DBL_EPSILON : FLT_EPSILON) / 2;
    const ekiln_status status = ek_project(plan, &problem, report);
    if (ek_wrote_result(status))
        ek_repack(plan, &run->result, offset, true);
    return plan->stream.status == EKILN_OK ? status : plan->stream.status;
}

void ek_project_alone(ekiln_psd *plan, ek_request *run, size_t slot)
{
    ekiln_psd_report report = EKILN_PSD_REPORT_INIT;
    ekiln_status status = ek_spares_the_others(run->worst) ? EKILN_OK : run->worst;
    ek_plan_focus(plan, ek_member_at(&plan->members, slot).order);
    for (bool due = status == EKILN_OK && plan->order > 0; due;
         due = ek_stream_refit(&plan->stream, status)) {
        report = (ekiln_psd_report)EKILN_PSD_REPORT_INIT;
        status = project(plan, run, slot, &report);
    }
    ek_stream_resume(&plan->stream);
    const ek_class *class = ek_class_of(&plan->members, slot);
    report.attempts += class ? run->attempts[class - plan->members.classes] : 0;
    ek_request_record(plan, run, slot, status, &report);
}
